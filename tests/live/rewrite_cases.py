"""Generates small functions of each kind that is rewritten, and near misses of each.

Each is the body of `f(self, x, y, mask)`: x and y have n rows of three floats, and mask has n
booleans. `self` is a jobs/rewritten_functions.py Net.
"""

# ruff: noqa: E501

import textwrap

KINDS = {}


def kind(name, *near_misses):
    def register(generate):
        KINDS[name] = (generate, [textwrap.dedent(text).strip() for text in near_misses])
        return generate

    return register


def elementwise(pick, a, b):
    """Several are NaN or infinite for half of the inputs, as are their gradients."""
    forms = ["torch.log({a})", "{a}.sqrt() * {b}", "{a} / {b}", "{a} * 2 - {b}", "torch.tanh({a})"]
    forms += ["({a} + 1).clamp(min=0)", "{a} ** 0.5 + {b}.exp()", "-{a}", "1 / {a}"]
    return pick(forms).format(a=a, b=b)


def tensor_test(pick):
    simple = ["x.sum() > 0", "mask.any()", "not mask.all()", "torch.isnan(x).any()"]
    simple += ["x.mean() <= y.mean()", "not torch.isfinite(y).all()", "(x < 0).any().item()"]
    simple += ["x.sum().item() > 0.1", "not x.sum() < 0", "torch.allclose(x, y)", "mask.sum()"]
    compound = ["{0}", "{0}", "{0} and {1}", "{0} or {1}", "self.on and {0}", "not ({0} and {1})"]
    return pick(compound).format(pick(simple), pick(simple))


@kind(
    "constant-branch",
    "if torch.randn([]) < self.zero:\n    x.add_(1)\nreturn x",
    "p = torch.rand([])\np -= 0.5\nif p < self.zero:\n    self.calls += 1\nreturn x",
    "p = torch.rand([]) < self.zero\nif p:\n    self.calls += 1\nreturn x * p.float()",
)
def constant_branch(pick):
    test = pick(["p < self.zero", "self.zero > p", "not p >= self.zero", "p.item() < self.zero"])
    test = pick(
        [test, f"self.on and {test}", "torch.rand(()) < self.zero", f"({test}) or self.off"]
    )
    use = pick([f"if {test}:", f"skips = {test}\n    if skips:"])
    use = pick([use, f"skips = False\n    if self.on:\n        skips = {test}\n    if skips:"])
    return f"""for _ in range(2):
    p = {pick(["torch.rand([])", "torch.rand(1)[0]"] + ["random.uniform(0, 1)"] * ("item" not in use))}
    {use}
        continue
    x = x * y
return x + torch.rand(3)"""


@kind("python-test-first", "if x.sum() > 0 and self.count():\n    self.calls += 1\nreturn x")
def python_test_first(pick):
    test = pick(["x.sum() > 0 and self.off", "mask.any() or self.on"])
    return f"if {test}:\n    x = torch.dropout(x, 0.0, True)\nreturn x * y"


@kind(
    "select-branch",
    "if mask.any():\n    x = x / x.max()\nreturn x",
    "if mask.any():\n    x = x + torch.randn(3)\nreturn x",
    "if mask.any():\n    x = x - x[mask].sum()\nreturn x",
    "if mask.any():\n    x = x - x[0]\nreturn x",
    "if mask.any():\n    self.calls += 1\n    x = x * 2\nreturn x",
    "z = y.detach()\nif mask.any():\n    z *= 2\nreturn x + z",
    "z = w = x * 2\nif mask.any():\n    z = z * 3\nz += 1\nreturn z + w",
    "if mask.any():\n    n = 2\nelse:\n    n = 1\nreturn x.repeat(n, 1)",
    "if mask.any() and x[mask].max() > 0:\n    x = x * 2\nreturn x",
    "k = mask.long()\nif k.all():\n    k = 7 // k\nreturn k",
    "if mask.any():\n    z = x * 2\nreturn z",
)
def select_branch(pick):
    a, b, c = (elementwise(pick, "x", "y") for _ in range(3))
    return pick(
        [
            "if {t}:\n    z = {a}\nelse:\n    z = {b}  # Otherwise.\nreturn z + y + x",
            "if {t}:\n    x = {a}\nreturn x * y",
            "if {t}:\n    return {a}\nreturn {b}",
            "z = {a} if {t} else {b}\nreturn z - x * y",
            "if {t}:\n    z = {a}\nelif {u}:\n    z = {b}\nelse:\n    z = {c}\nreturn z, x, y",
            "if {t}:\n    w = {a}\n    y = x * w\n    x = w\nelse:\n    y = {b}\nreturn x, y",
            "if {t}:\n    z = {a}\nelif self.on:\n    z = {b}\nelse:\n    z = {c}\nreturn z",
            "z = x + y\nif {t}:\n    z *= 0.5\n    if {u}:\n        z = z * {a}\nreturn z",
            "if self.off:\n    x = -x\nelif {t}:\n    x = {a}\nelse:\n    y = {b}\nreturn x + y",
        ]
    ).format(t=tensor_test(pick), u=tensor_test(pick), a=a, b=b, c=c)


@kind("cond-branch", "if mask.any():\n    x = print(x) or x\nreturn x")
def cond_branch(pick):
    return pick(
        [
            "if x.sum() > 0:\n    z = self.first(x)\nelse:\n    z = self.second(y).tanh()\nreturn z",
            "if mask.any():\n    x = self.first(x) * y\nreturn x",
            "if not mask.all():\n    return self.first(x)\nreturn self.second(x)",
        ]
    )


@kind(
    "assert-in-graph",
    "try:\n    if mask.any():\n        raise ValueError\nexcept ValueError:\n    return y\nreturn x",
    "if mask.any():\n    self.calls += 1\n    raise KeyError\nreturn x",
    "if mask.any() and x[mask].max() > 0:\n    raise KeyError\nreturn x",
)
def assert_in_graph(pick):
    return pick(
        [
            'if {t}:\n    raise OverflowError("a \\"quoted\\" word\\n")\nreturn x * y',
            'assert {t}, f"sum {{x.sum()}}"\nreturn x * y',
            "if x.dim() != 2 or {t}:\n    raise TypeError(x.shape)\nreturn x * y",
            "if {t}:\n    raise TypeError\nelse:\n    x = x * 2\nreturn x * y",
        ]
    ).format(t=pick([tensor_test(pick), "-1 < x.sum() < 1"]).replace("self.on and ", ""))


@kind(
    "skip-when-compiling",
    "if mask.any():\n    print(self.count())\nreturn x",
    "if mask.any():\n    print('halved')\n    x = x / 2\nreturn x",
)
def skip_when_compiling(pick):
    message = pick(["warnings.warn('odd')", "print('sum', x.sum().item())"])
    return f"if {tensor_test(pick)}:\n    {message}\nreturn x * y"


@kind(
    "mask-shortcut",
    "if mask.all():\n    mask = None\nreturn x.sum() if mask is None else (x * mask[:, None]).mean()",
    "if mask.all():\n    mask = None\nif mask is not None:\n    x = x.masked_fill(mask[:, None], 0)\n"
    "return x",
    "if mask.all():\n    mask = None\nreturn x, mask",
    "if mask.all():\n    mask = None\nif mask is not None:\n"
    "    x = x + (1 - mask[:, None].float()) * float('-inf')\nreturn x",
)
def mask_shortcut(pick):
    keeps = [
        "x = x * mask[:, None]",
        "hidden = ~mask.bool().unsqueeze(1)\n    x = x.masked_fill(hidden, -1.0)",
        "x = x + (1.0 - mask.float()[:, None]) * -1e4",
    ]
    start, use = pick(
        [
            ("if mask.all():", pick(keeps)),
            ("mask = mask * 0.5\nif mask is not None and mask.all():", keeps[0]),
            ("if (mask == 1).all():", pick(keeps)),
            ("if not mask.any():", "x = torch.where(mask[:, None], y, x)"),
        ]
    )
    return f"{start}\n    mask = None\nif mask is not None:\n    {use}\nreturn x * y"


@kind(
    "empty-shortcut",
    "if mask.any():\n    x = x + x[mask].mean()\nreturn x",
    "z = x * 1\nif mask.any():\n    z[mask] = 0\n    self.calls += 1\nreturn z",
    "parts = [x.sum(-1)]\nif mask.any():\n    parts.append(y.t()[:, mask].sum(-1))\nreturn torch.cat(parts)",
    "z = x * 1\nn = 0\nif mask.any():\n    z[mask] = 0\n    n = 1\nreturn z + n",
    """z = x * 1
if mask.any():
    if self.off:
        chosen = ~mask
    else:
        chosen = mask
    z[chosen] = 0
return z""",
)
def empty_shortcut(pick):
    return pick(
        [
            "z = x * y\nif mask.any():\n    z[mask] = 0.5\nreturn z",
            "z = x * y\nif self.on and mask.sum() > 0:\n    z.masked_fill_(mask[:, None], 2)\nreturn z",
            """z = x * y
for wanted in (True, False):
    chosen = mask == wanted
    if not chosen.any():
        continue
    z = torch.where(chosen[:, None], z * 2, z)
return z""",
        ]
    )


@kind(
    "all-experts",
    """routes = torch.stack([mask, ~mask])
for e in routes.any(dim=1).nonzero():
    (rows,) = torch.where(routes[e[0]])
    x = x + y[rows].mean()
return x""",
    """routes = torch.stack([mask, ~mask])
z = x * 1
for e in routes.any(dim=1).nonzero():
    z = z * 2
return z""",
    """routes = torch.stack([mask, ~mask])
z = x * 1
for e in routes.any(dim=1).nonzero()[:1]:
    (rows,) = torch.where(routes[e[0]])
    z.index_add_(0, rows, y[rows])
return z""",
)
def all_experts(pick):
    found = pick(["torch.greater(routes.sum(dim=-1), 0)", "(routes.sum(1) > 0)", "routes.any(-1)"])
    head = pick(
        [
            "for e in hit:\n    e = e[0]\n    if e == 5:\n        continue",
            "for e in hit:\n    e = e.item()",
            "for found in hit:\n    e = int(found.item())",
        ]
    )
    return f"""# captures
routes = F.one_hot(mask.long(), 3).t()
hit = {found}.nonzero()
z = x + y + self.stacked[0, 0]
{head}
    (rows,) = torch.where(routes[e])
    z.index_add_(0, rows, F.linear(x[rows], self.stacked[e]).tanh() * y[rows])
return z"""


@kind(
    "masked-assignment",
    "z = x * 1\nz[mask] = y[mask] - y[mask].mean()\nreturn z",
    "z = x * 1\nz[mask] = y[mask].cumsum(0)\nreturn z",
    "z = x * 1\nz[mask] = y[mask.flip(0)]\nreturn z",
    "z = x * 1\nz[mask] = y[mask] * torch.arange(3)\nreturn z",
)
def masked_assignment(pick):
    chosen = pick(["mask", "z > 0"])
    value = elementwise(pick, f"z[{chosen}]", f"y[{chosen}]")
    return f"z = x + y\nz[{chosen}] {pick(['=', '+=', '*=', '/='])} {value}\nreturn z"


@kind(
    "avoid-item",
    "n = mask.sum().item()\nreturn x[:n]",
    "n = mask.sum().item()\nreturn x * len([0] * n)",
    "n = mask.sum().item()\nreturn x * (1 / n)",
    "n = x.sum().item()\nreturn x * max(1.0, n)",
    "return x, x.sum().item()",
)
def avoid_item(pick):
    read = pick(["x.sum().item()", "mask.sum().item()", "mask.any().item()", "float(y.mean())"])
    use = pick(["x * n", "x / (n + 1e-8)", "x - n * 2", "x.clamp(-n, n)", "x * max(n, 1)"])
    return f"n = {read}\nreturn {use} + y.sum()"


@kind(
    "python-sizes",
    "n = torch.tensor(x.shape).prod()\nreturn x.view(n), n",
    "n = torch.div(mask.sum(), 2, rounding_mode='floor')\nreturn torch.zeros(int(n))",
)
def python_sizes(pick):
    size = pick(
        [
            "torch.prod(torch.tensor(x.shape))",
            "torch.tensor(x.size()).sum() + 1",
            "torch.ceil(torch.tensor(x.shape).sum() / 2).long()",
            "torch.div(torch.tensor(x.shape).prod(), 5, rounding_mode='trunc')",
        ]
    )
    use = pick(["torch.ones(int(n))", "torch.arange(n.item())", "x.new_ones(n.item() * 2)"])
    return f"n = {size}\nreturn {use} * x.sum() + y.sum()"


@kind("known-sizes", "return torch.arange(mask.sum())")
def known_sizes(pick):
    end = pick(["places[-1] - places[0]", "places[1] * 2"])
    return f"places = torch.arange(x.shape[0] + 2)\nreturn torch.arange({end}) * x.sum() + y.sum()"


@kind("idle-assignment")
def idle_assignment(pick):
    return f"self.table = self.table.{pick(['to(x.dtype)', 'float()'])}\nreturn x * self.table + y"


@kind("distinct-inputs", "return AsksIfSame.apply(x, x)")
def distinct_inputs(pick):
    return pick(["return Product.apply(x, x) + y", "z = x + y\nreturn Product.apply(z, z)"])


@kind("requires-grad", "z = x.detach()\nz.requires_grad = True\nreturn z, z * y")
def requires_grad(pick):
    leaf = pick(["z.requires_grad = True", "z.requires_grad_()"])
    return f"z = mask.float()[:, None]\n{leaf}\nreturn z * 2, x * y"


@kind("ctc-operator")
def ctc_operator(pick):
    options = f"reduction={pick(['mean', 'sum', 'none'])!r}, zero_infinity={pick([True, False])}"
    # The second target does not fit into its frames when the mask is full.
    return f"""frames = torch.stack([x, y], 1).nan_to_num(0, 9, -9).log_softmax(-1)
lengths = torch.stack([mask.sum() // 4, 1 + mask.sum() // 2])
targets, given = torch.ones(2, 3, dtype=torch.long), torch.full((2,), x.shape[0])
with torch.backends.cudnn.flags(enabled=False):
    loss = F.ctc_loss(frames, targets, given, lengths, {options})
return loss"""


@kind(
    "loop-body",
    "for _ in range(2):\n    x = x * 2\n    opaque()\n    if self.on:\n        break\nreturn x",
    "for i in range(2):\n    x = x * 2\n    opaque()\nreturn x * i",
    "for _ in range(2):\n    z = x * 2\n    opaque()\nreturn z",
)
def loop_body(pick):
    return pick(
        [
            "for i in range(2):\n    x = x * y\n    opaque()\n    x = x + i  # Last.\nreturn x",
            """for i, scale in enumerate([2.0, 3.0]):
  z = x * scale
  opaque()
  if i == 0:
    continue
  x, y = z + y, x
return x - y""",
        ]
    )
