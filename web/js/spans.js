// A zoomable chart of spans in rows. It is a canvas, as a thousand ranks make too many elements.

import { button, h } from "#js/dom.js";
import { duration, largest, ticks } from "#js/format.js";
import { go } from "#js/links.js";

const AXIS_HEIGHT = 24;
const LABEL_HEIGHT = 14;
const SHORTEST_VIEW = 1e-4;
const HELP = "Drag or use the arrow keys to move. Ctrl + wheel, + and − zoom; 0 shows all.";

class SpanChart {
  constructor(rows, title) {
    this.rows = rows;
    this.rowHeight = Math.max(2, Math.min(26, Math.floor(720 / rows.length)));
    this.end = largest(rows, (row) => largest(row.spans, (span) => span.end)) || 1;
    this.readout = h("p.readout", HELP);
    this.range = h("output.faint");
    this.canvas = h("canvas.spans", {
      tabindex: 0,
      role: "img",
      "aria-label": `${title}. ${HELP}`,
      style: `height: ${AXIS_HEIGHT + rows.length * this.rowHeight}px`,
      onkeydown: (event) => this.onKey(event),
      onwheel: (event) => this.onWheel(event),
      onpointerdown: () => {
        this.dragged = 0;
      },
      onpointermove: (event) => this.onMove(event),
      onclick: (event) => this.dragged < 4 && this.open(this.spanAt(event)),
    });
    this.show(0, this.end);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  get margin() {
    return this.rows.some((row) => row.label) ? Math.min(200, this.canvas.clientWidth / 4) : 0;
  }

  get secondsPerPixel() {
    return this.length / (this.canvas.clientWidth - this.margin);
  }

  timeAt(event) {
    return this.start + (event.offsetX - this.margin) * this.secondsPerPixel;
  }

  spanAt(event) {
    const time = this.timeAt(event);
    const row = this.rows[Math.floor((event.offsetY - AXIS_HEIGHT) / this.rowHeight)];
    const slack = this.secondsPerPixel;
    return row?.spans.find((span) => span.start - slack <= time && time <= span.end + slack);
  }

  open(span) {
    if (span?.href) {
      go(span.href);
    }
  }

  show(start, length) {
    this.length = length;
    this.start = Math.max(0, Math.min(start, this.end - length));
    this.range.value = `${duration(length)} in view`;
    this.draw();
  }

  zoom(factor, around = this.start + this.length / 2) {
    const length = Math.min(this.end, Math.max(SHORTEST_VIEW, this.length * factor));
    this.show(around - ((around - this.start) * length) / this.length, length);
  }

  onKey(event) {
    const action = {
      ArrowLeft: () => this.show(this.start - this.length / 5, this.length),
      ArrowRight: () => this.show(this.start + this.length / 5, this.length),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(0, this.end),
    }[event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  }

  onWheel(event) {
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 200), this.timeAt(event));
    }
  }

  onMove(event) {
    if (event.buttons === 1) {
      this.dragged += Math.abs(event.movementX);
      this.show(this.start - event.movementX * this.secondsPerPixel, this.length);
    }
    const span = this.spanAt(event);
    this.readout.textContent = span ? `${span.detail} · ${duration(span.end - span.start)}` : HELP;
    this.canvas.style.cursor = span?.href ? "pointer" : "grab";
  }

  /** A canvas cannot use the style sheet's variables, but it can ask what they come to. */
  resolve(colour) {
    if (!this.colours.has(colour)) {
      this.canvas.style.color = colour;
      this.colours.set(colour, getComputedStyle(this.canvas).color);
    }
    return this.colours.get(colour);
  }

  text(pen, words, x, y, width, colour) {
    const fits = Math.floor(width / 6.4);
    if (words && fits >= Math.min(words.length, 5)) {
      pen.fillStyle = this.resolve(colour);
      pen.fillText(words.length > fits ? `${words.slice(0, fits - 1)}…` : words, x, y);
    }
  }

  draw() {
    const { canvas, margin, secondsPerPixel } = this;
    if (!canvas.clientWidth) {
      return;
    }
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    this.colours = new Map();
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const x = (time) => Math.max(margin, margin + (time - this.start) / secondsPerPixel);
    for (const tick of ticks(this.start, this.start + this.length, canvas.clientWidth / 120)) {
      pen.fillStyle = this.resolve("var(--line)");
      pen.fillRect(x(tick.value), 4, 1, canvas.clientHeight);
      this.text(pen, tick.label, x(tick.value) + 4, 10, 100, "var(--faint)");
    }
    this.rows.forEach((row, index) => {
      this.drawRow(pen, row, index, x);
    });
  }

  drawRow(pen, row, index, x) {
    const top = AXIS_HEIGHT + index * this.rowHeight;
    const height = this.rowHeight > 6 ? this.rowHeight - 3 : this.rowHeight;
    if (index % Math.ceil(LABEL_HEIGHT / this.rowHeight) === 0) {
      this.text(pen, row.label, 0, top + height / 2, this.margin - 8, "var(--text)");
    }
    for (const span of row.spans) {
      if (span.end >= this.start && span.start <= this.start + this.length) {
        const [left, width] = [x(span.start), x(span.end) - x(span.start)];
        pen.fillStyle = this.resolve(span.colour);
        pen.fillRect(left, top, Math.max(1, width - 0.5), height);
        if (height >= LABEL_HEIGHT) {
          this.text(pen, span.label, left + 4, top + height / 2, width - 6, "var(--on-series)");
        }
      }
    }
  }
}

/** `rows` are {label, spans}, and spans {start, end, colour, label, detail, href}, in seconds. */
export function spanChart(rows, title) {
  const chart = new SpanChart(rows, title);
  const tools = h(
    ".tools",
    button("Zoom in", () => chart.zoom(0.5)),
    button("Zoom out", () => chart.zoom(2)),
    button("Show all", () => chart.show(0, chart.end)),
    chart.range,
  );
  return h("div", tools, chart.canvas, chart.readout);
}
