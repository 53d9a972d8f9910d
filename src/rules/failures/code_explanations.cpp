#include <array>

#include "rules/failures/explanation.h"

namespace compilescope {
namespace {

using enum FailureKind;

constexpr std::string_view kKeepEager =
    "Until then, keep the smallest function around the line eager with torch.compiler.disable.";

constexpr std::string_view kNoCudagraphs =
    "Use a mode without CUDA graphs: the default, or max-autotune-no-cudagraphs.";

constexpr auto kCodeExplanations = std::to_array<Explanation>({
    {kGraphBreak, "Dynamo cannot trace this, and fullgraph=True forbids a graph break.",
     "Move it out of the compiled function, or drop fullgraph=True."},
    {kMarkedDimension,
     "torch._dynamo.mark_dynamic demands one graph for all sizes of {}, but the code ties it to a "
     "fixed size: that of an unmarked tensor, a constant, or a Python loop over it.",
     "Mark every input that has this size too. If the size really is fixed, take the mark off, or "
     "use maybe_mark_dynamic, which lets PyTorch specialise.",
     "", "the marked dimension"},
    {kMarkedRange,
     "torch._dynamo.mark_dynamic promises one graph for a range of sizes of {}, but the code holds "
     "for only some of them.",
     "Narrow the mark's min and max to what the guard allows, or use maybe_mark_dynamic, which "
     "lets PyTorch compile again for the other sizes.",
     "", "the marked dimension"},
    {kForbiddenCall, "mark_dynamic and its kin act on the inputs of a compile, so none is traced.",
     "Call it before the compiled function, on that function's argument."},
    {kSymbolicSize,
     "A size became dynamic, by a recompile, a mark or dynamic=True, and an operator or the "
     "backend "
     "needs it as a plain number.",
     "Pass dynamic=False to torch.compile, and pad the inputs to a few shapes; or keep that one "
     "size fixed with torch._dynamo.mark_static.",
     "In a fake kernel of your own, use sym_size and SymInt where it has size and int."},
    {kDataDependentGuard,
     "A branch or a shape depends on a number that comes from a tensor's values, which tracing "
     "cannot see.",
     "If the condition always holds, state it before the line with torch._check. If it varies, "
     "compute both sides and choose with torch.where, or use torch.cond.",
     "Without fullgraph=True, capture_scalar_outputs and capture_dynamic_output_shape_ops, PyTorch "
     "breaks the graph there instead."},
    {kDataDependentOutput,
     "An operator's result, or its shape, depends on a tensor's values, which tracing cannot see.",
     "Let the graph hold such results, with capture_scalar_outputs and "
     "capture_dynamic_output_shape_ops in torch._dynamo.config.",
     "Keep shapes fixed: mask with torch.where instead of selecting."},
    {kNoFakeKernel,
     "Tracing needs to know the shapes that {} returns, and it has no fake kernel to say.",
     "Give it one with torch.library.register_fake, and check it with torch.library.opcheck.",
     kKeepEager, "the operator"},
    {kWrongFakeKernel,
     "The result of {} has other sizes, strides or another device than its fake kernel promised.",
     "If the operator is yours or a library's, make the two agree, as by returning a contiguous "
     "tensor from both; torch.library.opcheck shows the difference. If it is PyTorch's, make its "
     "inputs contiguous, and report it.",
     "", "an operator"},
    {kKernelTraced,
     "Tracing went into a custom kernel, which asked for the memory of a tensor that has none yet.",
     "Wrap the kernel with torch.library.custom_op, and give it a fake kernel with register_fake.",
     kKeepEager},
    {kRealTensor,
     "A tensor that Dynamo did not see as an input reached the traced code, as from a cache, a "
     "global or a function under allow_in_graph.",
     "Pass it as an argument, or register it as a buffer.", kKeepEager},
    {kDeviceMismatch,
     "Tensors on two devices meet here. Tracing is stricter about that than a few eager operators "
     "are.",
     "Move them to one device before the compiled call. A tensor that a module keeps moves with it "
     "only if it is a parameter or a buffer."},
    {kOperatorError, "An operator refused its arguments while it was traced.",
     "Run the same input without torch.compile: most such errors are real ones.",
     "If eager works, keep the smallest function around the line eager with "
     "torch.compiler.disable."},
    {kNoDerivative,
     "torch.compile traces the backward pass with the forward, even if it is never run, and an "
     "operator has no derivative.",
     "For inference, call the compiled function under torch.no_grad(). Otherwise detach that "
     "operator's inputs, or give it a derivative with torch.library.register_autograd."},
    {kChangedInPlace,
     "A tensor that the backward pass needs is changed in place. torch.compile traces that pass "
     "even if it is never run, and may save other tensors than eager does.",
     "Make that change out of place (inplace=False, + and not +=), or on a clone. For inference, "
     "call "
     "the compiled function under torch.no_grad()."},
    {kInferenceTensor,
     "Tensors made under torch.inference_mode have no version counter, which tracing and autograd "
     "need.",
     "Use torch.no_grad() in place of torch.inference_mode(), outside the compiled function; "
     "compiled code gains nothing more from the latter. Clone tensors that were made under it."},
    {kAttentionArguments, "flex_attention has no kernel for these arguments on this device.",
     "Meet the limit that the error names, such as a head dimension of 16 or more, or a mask whose "
     "BLOCK_SIZE is a multiple of the kernel's blocks. If it fails at the second shape, pass "
     "dynamic=False. "
     "The CPU kernel needs AVX2, and is for inference only.",
     "Use scaled_dot_product_attention with a dense mask for this call."},
    {kHigherOrderOp,
     "The functions given to torch.cond, while_loop, flex_attention and the like must be traced "
     "whole: no graph break, no side effect, and no change to an input or alias of one.",
     "Move that work out of the function, and return clones of any inputs that it passes on. "
     "Branches must return the same structure, dtypes and ranks."},
    {kAliasedInputs,
     "Two inputs share their memory and one is changed in place, in a way that AOTAutograd cannot "
     "express.",
     "Pass the one base tensor and take the views inside the compiled function, or clone the input "
     "that is only read."},
    {kTangentMismatch,
     "AOTAutograd compiles the backward for gradients of the same class and layout as the outputs.",
     "Convert the output inside the compiled function, as with DTensor's to_local() or "
     "redistribute(), or compile the code that does, so that its gradient is converted there too."},
    {kDoubleBackward,
     "A compiled backward pass cannot be differentiated again, as a gradient penalty or a force "
     "from an energy needs.",
     "Run the calls that are differentiated twice on the original module.",
     "Take the inner gradient with torch.func.grad inside the compiled function, so that only one "
     "backward pass remains."},
    {kSecondBackward,
     "A compiled graph is one node to autograd, so the first backward pass through any of its "
     "outputs frees what all of them saved.",
     "Add the losses up and call backward once, or compile the parts that have their own backward "
     "pass separately. Detach state that is carried from step to step."},
    {kDonatedBuffer,
     "The compiled backward pass reuses the memory of saved tensors, so it cannot run with "
     "retain_graph=True or create_graph=True.",
     "Drop retain_graph=True if the graph is not needed again. If it is, set "
     "torch._functorch.config.donated_buffer to False before anything is compiled."},
    {kCheckpointMismatch,
     "Activation checkpointing ran the forward again and got other saved tensors. Under "
     "torch.compile that happens when the function is recompiled in between, and the recomputation "
     "picks the newer version.",
     "Find the recompile with `compilescope run`, and fix it; for a changing shape, mark it "
     "dynamic before the first call.",
     "Compile the function that calls checkpoint, so that the recomputation is part of the "
     "backward graph."},
    {kCompiledAutograd, "Compiled autograd cannot trace a node of this backward pass.",
     "Run this backward pass without compiled autograd, or replace the C++ autograd function by a "
     "custom operator with torch.library.register_autograd."},
    {kDdpOptimizer,
     "Under DistributedDataParallel, Dynamo splits the graph at the gradient buckets, and the "
     "error arose in those pieces.",
     "Set torch._dynamo.config.optimize_ddp to False. Gradients are then reduced only after each "
     "compiled backward graph, so compile block by block to keep the overlap."},
    {kForbiddenRecompile,
     "The job forbids recompiles, by error_on_recompile or the stance fail_on_recompile, and this "
     "call fits no compiled version.",
     "Make such a call during warm-up, or keep what the guard names from changing; mark a changing "
     "size dynamic."},
    {kNothingCompiled,
     "Dynamo skipped every frame of the call, which fullgraph=True makes an error.",
     "Call it outside torch.compiler.disable and any TorchDispatchMode, such as FlopCounterMode, "
     "or drop fullgraph=True."},
    {kTracedAgain, "torch.jit.trace, FX or the ONNX exporter met a compiled function.",
     "Give them the original module, which a compiled one holds as _orig_mod, and remove "
     "torch.compile from the functions inside it.",
     "If the job traces nothing itself, two threads compiled at once, as under nn.DataParallel. "
     "Use "
     "DistributedDataParallel, or warm up in one thread."},
    {kInvalidRequest, "torch.compile refused its arguments.",
     "Give it an eager module or function, a backend from torch.compiler.list_backends(), and "
     "either a mode or options from torch._inductor.list_options()."},
    {kWrappedKeys,
     "torch.compile(model) returns a wrapper, whose state_dict has \"_orig_mod.\" in its keys.",
     "Compile in place with model.compile(), which keeps the keys, or save and load the original "
     "module. Remove the prefix from the keys of checkpoints that have it."},
    {kWrappedModule,
     "torch.compile(model) returns a wrapper, which is not of the model's class and cannot be "
     "indexed or iterated.",
     "Compile in place with model.compile(), or use the original, which the wrapper holds as "
     "_orig_mod."},
    {kPickled,
     "Something that torch.compile made cannot be pickled, as torch.save, Ray and spawned "
     "processes need.",
     "Save or send the original model, or its state_dict, and call torch.compile in the process "
     "that runs it."},
    {kExport,
     "The error comes from torch.export or AOTInductor, which compilescope does not diagnose.",
     "torch.export.draft_export lists all that keeps a model from being exported, with a fix for "
     "each."},
    {kCudagraphThread,
     "Inductor keeps the state of its CUDA graphs in the thread that first imported them, and "
     "another thread made this call.",
     "Make every compiled call from one thread, the warm-up included, or move to torch 2.13.",
     kNoCudagraphs},
    {kCudagraphPool,
     "Inductor's CUDA graphs lost track of their memory: a tensor from their pool outlived its "
     "step, an input moved, or the allocator is not PyTorch's own.",
     "Clone what is kept from one call to the next, also inside custom operators, and take "
     "backend:cudaMallocAsync out of PYTORCH_CUDA_ALLOC_CONF.",
     kNoCudagraphs},
    {kCudagraphCapture,
     "Something waited for the GPU, or used the CPU's memory, while a CUDA graph was being "
     "recorded. A first compile or autotuning inside a capture does so too.",
     "Call the compiled function before any capture of your own, and tag a custom operator that "
     "synchronises with torch.Tag.cudagraph_unsafe.",
     kNoCudagraphs},
    {kRecursion,
     "The compiler takes several Python frames for each of the model's, and ran out of them.",
     "Raise the limit with sys.setrecursionlimit, or compile the repeated blocks instead of the "
     "whole model. If no limit is enough, look for a __getattr__, a __torch_function__ or a "
     "wrapper that calls itself."},
    {kOutOfMemory,
     "Memory ran out under torch.compile. Autotuning, CUDA graphs for many shapes and another "
     "choice of saved activations can each need more than eager does.",
     "See whether the job fits without torch.compile. If so, use the default mode, and lower "
     "torch._functorch.config.activation_memory_budget to save fewer activations."},
    {kUnfusedOutOfMemory,
     "flex_attention ran in eager mode, and so unfused: it builds the whole score matrix, whose "
     "memory grows with the square of the length.",
     "Call it only through torch.compile. If you do, look for the recompile limit or the graph "
     "break that made it fall back to eager."},
    {kSharedMemory, "A Triton kernel's blocks need more shared memory than this GPU has.",
     "For flex_attention, pass smaller BLOCK_M and BLOCK_N, or fewer num_stages, in "
     "kernel_options; for a kernel of your own, lower its block sizes.",
     "For a kernel of Inductor's, set TORCHINDUCTOR_PERSISTENT_REDUCTIONS=0, and leave "
     "max-autotune off."},
    {kUnsupportedDtype,
     "Triton cannot use this dtype on this GPU: bfloat16 needs compute capability 8.0, and "
     "float8_e4m3fn 8.9.",
     "Use float16 in place of bfloat16, and float8_e5m2 or a wider type in place of float8_e4m3fn, "
     "or run that part in eager mode."},
    {kIndexOutOfBounds, "A compiled kernel checks its indices, and found one outside its tensor.",
     "Run the same input without torch.compile, on the CPU if you can, to get the line. Look at "
     "token ids, positions and labels."},
    {kLowering, "Inductor cannot generate code for {} with these arguments.",
     "Write that step with other operators, or give it contiguous inputs of a common dtype, and "
     "report it to PyTorch.",
     kKeepEager, "an operator"},
    {kNoKernelChoice, "Autotuning was left with no kernel for {}.",
     "Add ATEN to TORCHINDUCTOR_MAX_AUTOTUNE_GEMM_BACKENDS, or leave max-autotune off. For "
     "flex_attention, make the mask's block size a multiple of the kernel's.",
     "", "an operator"},
    {kGeneratedCode,
     "A kernel's source does not compile. Unless the kernel is your own, that is a fault in "
     "Inductor.",
     "Find the operator by compiling less at a time, and report it to PyTorch with the compiler's "
     "line. For a Triton kernel, first see that the GPU supports the model's float8 or bfloat16.",
     kKeepEager},
    {kKernelFault,
     "A GPU kernel touched memory that is not its own. The error shows at a later call, so the "
     "line may be innocent.",
     "Run with CUDA_LAUNCH_BLOCKING=1 and without CUDA graphs to find the kernel. Suspect custom "
     "operators, and tensors of more than 2^31 elements."},
    {kStaticLauncher,
     "Inductor's own launcher for Triton kernels failed, which is new in torch 2.8.",
     "Set TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER=0, so that Triton launches them."},
    {kUnbackedLost,
     "An operator made a size from a tensor's values, and PyTorch lost track of it. That is a "
     "fault in PyTorch, or in a fake kernel that does not return the size that it made.",
     "Compile without capture_scalar_outputs and capture_dynamic_output_shape_ops, which "
     "fullgraph=True implies, so that the graph breaks there.",
     kKeepEager},
    {kPartitioner,
     "AOTAutograd failed to split the graph into its forward and backward halves. That is a fault "
     "in PyTorch, met with activation checkpointing, tensor subclasses and inputs that change in "
     "place.",
     "Call checkpoint from outside the compiled code, or go without it, and change inputs in place "
     "only outside. Report it to PyTorch.",
     kKeepEager},
    {kDynamoFault,
     "This is a fault in Dynamo itself, unless the line fails without torch.compile too.",
     "Keep the smallest function around the line eager with torch.compiler.disable, or compile "
     "less, such as the network without its training framework. Report it to PyTorch."},
    {kBackendFault, "Dynamo captured the graph, and the backend failed on it.",
     "Find the stage that fails: if backend=\"aot_eager\" works it is Inductor, and if only "
     "\"eager\" does, AOTAutograd. Report it to PyTorch.",
     kKeepEager},
    {kOther, "",
     "Run the same input without torch.compile, to see whether the error is the code's own.",
     "If eager works, keep the smallest function around the line eager with "
     "torch.compiler.disable."},
});

}  // namespace

std::span<const Explanation> code_explanations() {
  return kCodeExplanations;
}

}  // namespace compilescope
