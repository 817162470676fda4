// Draws the rows of the flame graph that are in sight.

const BOX_HEIGHT = 19;
const LABEL_PADDING = 4;
const LEAST_LABEL_PIXELS = 28;
const LEAST_OUTLINED_PIXELS = 4;
/** The callers of the zoomed box are wider than the graph, and are paler to show it. */
const FADED = 0.5;

/** The colours that are close to the panel's, and so need the panel's text on them. */
const QUIET_COLOURS = ["muted", "steady"];

/**
 * A variable of theme.css, and how much of it to mix with the variable "wash".
 * @typedef {[colour: string, strength: number]} Paint
 */

class FlameCanvas {
  /**
   * @param {View} view
   * @param {(box: Box) => Paint} paint
   */
  constructor(view, paint) {
    this.view = view;
    this.paint = paint;
    this.scroller = byId("flame-view");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame"));
  }

  /** @param {Box} box */
  label(box) {
    const { model, weights } = this.view;
    if (box.func === NONE) return weights.hiding ? "all with JIT code on the stack" : "all";
    if (box.func === NARROW) return formatAmount(box.functions.length, "narrow function");
    if (!isFold(box)) return model.name(box.func);
    const [first, last] = [0, -1].map((index) => shortName(model.name(box.functions.at(index) ?? NONE)));
    return `${first} … ${last} (${box.functions.length} frames)`;
  }

  /**
   * @param {BoxLayout} layout
   * @param {Box} focus
   */
  draw({ rows, zoomed }, focus) {
    const { clientHeight, scrollTop } = this.scroller;
    const height = Math.min(clientHeight, rows.length * BOX_HEIGHT);
    const context = freshContext(this.canvas, height);
    const theme = readTheme();
    context.font = `12px ${theme("sans")}`;
    context.translate(0, -scrollTop);
    const width = this.canvas.clientWidth;
    for (const row of rows.slice(Math.floor(scrollTop / BOX_HEIGHT), Math.ceil((scrollTop + height) / BOX_HEIGHT))) {
      for (const box of row) {
        if (!box.weight) continue;
        const [colour, strength] = this.#paintOf(box);
        const isFaded = box.depth < zoomed.depth && !QUIET_COLOURS.includes(colour);
        this.#drawBox(context, theme, box, [colour, isFaded ? strength * FADED : strength], width, box === focus);
      }
    }
  }

  /**
   * @param {Box} box
   * @returns {Paint}
   */
  #paintOf(box) {
    const { matches } = this.view;
    if (matches) return [box.functions.some((func) => matches[func]) ? "match" : "muted", 1];
    return box.func < 0 || isFold(box) ? ["muted", 1] : this.paint(box);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {number} room
   */
  #fitLabel(context, box, room) {
    const { model } = this.view;
    if (box.func < 0) return fitName(context, this.label(box), room);
    if (!isFold(box)) return fitFunction(context, model, box.func, room);
    const mark = "▸ ";
    const rest = room - context.measureText(mark).width;
    if (context.measureText(this.label(box)).width <= rest) return mark + this.label(box);
    return mark + fitFunction(context, model, box.functions.at(-1) ?? NONE, rest);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {(name: string) => string} theme
   * @param {Box} box
   * @param {Paint} paint
   * @param {number} graphWidth
   * @param {boolean} isFocus
   */
  #drawBox(context, theme, box, [colour, strength], graphWidth, isFocus) {
    const left = box.left * graphWidth;
    const top = box.depth * BOX_HEIGHT;
    const width = box.width * graphWidth - Math.min(1, (box.width * graphWidth) / 4);
    context.fillStyle = mixColours(theme(colour), theme("wash"), strength);
    context.beginPath();
    context.roundRect(left, top, width, BOX_HEIGHT - 1, 2);
    context.fill();
    const isChosen = box.func === this.view.chosen && !isFold(box) && width >= LEAST_OUTLINED_PIXELS;
    if (box.parent && (isChosen || isFocus)) {
      context.strokeStyle = theme("text");
      context.lineWidth = isFocus ? 2 : 1;
      context.strokeRect(left + 0.5, top + 0.5, width - 1, BOX_HEIGHT - 2);
    }
    if (width < LEAST_LABEL_PIXELS) return;
    context.fillStyle = theme(QUIET_COLOURS.includes(colour) ? "on-quiet" : "on-box");
    const label = this.#fitLabel(context, box, width - 2 * LABEL_PADDING);
    context.fillText(label, left + LABEL_PADDING, top + BOX_HEIGHT / 2);
  }
}

/**
 * @param {string} first as #rrggbb
 * @param {string} second
 * @param {number} strength of the first
 */
function mixColours(first, second, strength) {
  if (strength === 1) return first;
  const channel = (/** @type {string} */ colour, /** @type {number} */ at) => parseInt(colour.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => channel(first, at) * strength + channel(second, at) * (1 - strength));
  return `rgb(${mixed.map(Math.round).join(" ")})`;
}
