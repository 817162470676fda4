// A lane for each thread, and lanes for code being compiled and unloaded. What is chosen here filters the page.

const LANE_HEIGHT = 20;
const AXIS_HEIGHT = 16;
const BAR_PIXELS = 3;
const LEAST_DRAG_PIXELS = 3;
const AXIS_STEP_PIXELS = 90;
/** A bar spans at least this many sampling periods, or it would show the sampler's rhythm. */
const LEAST_SAMPLES_PER_BAR = 4;
/** Threads past this share the last lane. */
const MOST_THREAD_LANES = 100;

/**
 * @typedef {{title: string, verb: string, colour: string, times: Int32Array}} EventLane
 * @typedef {{name: string, title: string, threads: number[], weight: number}} ThreadLane
 */

class Timeline {
  /**
   * @param {Model} model
   * @param {ProfileHead} head
   * @param {(filter: Filter) => void} onFilter
   */
  constructor(model, head, onFilter) {
    this.model = model;
    this.head = head;
    this.onFilter = onFilter;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.length = Math.floor(head.runs[0].duration / head.tick) + 2;
    /** @type {Filter} */
    this.filter = { from: 0, to: this.length, threads: new Set() };
    this.chosenFunction = NONE;
    this.categories = model.categories();
    /** @type {EventLane[]} */
    this.eventLanes = [
      { title: "Compiled", verb: "compiled", colour: "jit", times: model.columns.bodyLoaded },
      { title: "Unloaded", verb: "unloaded", colour: "unnamed", times: model.columns.bodyUnloaded },
    ].filter(({ times }) => times.some((time) => time !== NONE));
    this.threadLanes = this.#findThreadLanes();
    this.showsStates = head.runs[0].time === "wall";
    this.bars = new Bars(0, 0, this.length, []);
    /**
     * The weight of a bar that fills each lane.
     * @type {number[]}
     */
    this.scales = [];
    this.labels = this.#addLabels();
    this.#listen();
    this.#showRange();
  }

  /** @param {number} func */
  setChosen(func) {
    this.chosenFunction = func;
    this.draw();
  }

  /** @returns {ThreadLane[]} */
  #findThreadLanes() {
    const lanes = this.head.threads.map(({ name, process, tid, pid }, thread) => ({
      name: `${name} ${tid}`,
      title: `Thread ${tid} (${name}) of process ${pid} (${process})`,
      threads: [thread],
      weight: 0,
    }));
    const { sampleThread } = this.model.columns;
    const { sampleWeight } = this.model;
    for (let i = 0; i < sampleThread.length; i++) lanes[sampleThread[i]].weight += sampleWeight[i];
    const busy = lanes.filter(({ weight }) => weight).sort((a, b) => b.weight - a.weight);
    const rest = busy.splice(MOST_THREAD_LANES);
    const name = formatAmount(rest.length, "other thread");
    const weight = sumOf(rest.map((lane) => lane.weight));
    return weight ? [...busy, { name, title: name, threads: rest.flatMap((lane) => lane.threads), weight }] : busy;
  }

  #addLabels() {
    const whole = sumOf(this.threadLanes.map((lane) => lane.weight));
    const parts = (/** @type {string} */ name, /** @type {string} */ figure) => [
      element("span", { class: "name" }, name),
      element("span", { class: "hint push" }, figure),
    ];
    const events = this.eventLanes.map(({ title, times }) =>
      element("div", { class: "hint" }, ...parts(title, formatCount(times.filter((time) => time !== NONE).length))),
    );
    const threads = this.threadLanes.map((lane) =>
      button({ title: lane.title }, () => this.#toggle(lane), ...parts(lane.name, formatShare(lane.weight, whole))),
    );
    const labels = byId("lane-labels");
    labels.style.cssText = `--lane-height: ${LANE_HEIGHT}px; --axis-height: ${AXIS_HEIGHT}px`;
    labels.append(...events, ...threads);
    return threads;
  }

  #listen() {
    const { canvas } = this;
    let dragStart = NONE;
    const timeAt = (/** @type {number} */ x) => (x / canvas.clientWidth) * this.length;
    canvas.addEventListener("pointerdown", (event) => {
      dragStart = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
      showTooltip(event, []);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (dragStart === NONE) return showTooltip(event, this.#describe(event));
      this.#setRange(timeAt(Math.min(dragStart, event.offsetX)), timeAt(Math.max(dragStart, event.offsetX)));
    });
    canvas.addEventListener("lostpointercapture", (event) => {
      if (Math.abs(event.offsetX - dragStart) < LEAST_DRAG_PIXELS) this.#setRange(0, this.length);
      dragStart = NONE;
      this.onFilter(this.filter);
    });
    canvas.addEventListener("pointerleave", (event) => showTooltip(event, []));
    new ResizeObserver(() => this.draw()).observe(byId("lanes"));
    addEventListener("themechange", () => this.draw());
    byId("reset-filter").addEventListener("click", () => this.#reset());
    onKeys(canvas, {
      ArrowLeft: () => this.#adjust(-1 / 2, 1),
      ArrowRight: () => this.#adjust(1 / 2, 1),
      "+": () => this.#adjust(0, 1 / 2),
      "=": () => this.#adjust(0, 1 / 2),
      "-": () => this.#adjust(0, 2),
      Escape: () => this.#reset(),
    });
  }

  /**
   * @param {number} shift in lengths of the range
   * @param {number} factor
   */
  #adjust(shift, factor) {
    const { from, to } = this.filter;
    const length = clamp((to - from) * factor, 1, this.length);
    const start = clamp((from + to - length) / 2 + shift * length, 0, this.length - length);
    this.#setRange(start, start + length);
    this.onFilter(this.filter);
  }

  #reset() {
    this.filter.threads.clear();
    this.#setRange(0, this.length);
    this.onFilter(this.filter);
  }

  /** @param {ThreadLane} lane */
  #toggle(lane) {
    for (const thread of lane.threads) if (!this.filter.threads.delete(thread)) this.filter.threads.add(thread);
    this.#showRange();
    this.onFilter(this.filter);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #setRange(from, to) {
    this.filter.from = clamp(Math.round(from), 0, this.length - 1);
    this.filter.to = clamp(Math.round(to), this.filter.from + 1, this.length);
    this.#showRange();
  }

  #showRange() {
    const { from, to, threads } = this.filter;
    const parts = [];
    if (to - from < this.length)
      parts.push(`${formatTime(from * this.head.tick)} to ${formatTime(to * this.head.tick)}`);
    if (threads.size) parts.push(formatAmount(threads.size, "thread"));
    byId("range").textContent = parts.length
      ? `Showing ${parts.join(", ")}`
      : "Drag a range or click a thread to filter the page";
    byId("reset-filter").toggleAttribute("disabled", parts.length === 0);
    this.labels.forEach((label, i) => (label.ariaPressed = String(threads.has(this.threadLanes[i].threads[0]))));
    this.draw();
  }

  /** @param {PointerEvent} event */
  #describe(event) {
    const mostNames = 6;
    const time = (event.offsetX / this.canvas.clientWidth) * this.length;
    const index = Math.floor((event.offsetY - AXIS_HEIGHT) / LANE_HEIGHT);
    const lane = this.eventLanes[index];
    const when = formatTime(time * this.head.tick);
    if (!lane) return [when, ...this.#describeStates(index, time)];
    const { bodyOwner, texts, columns } = this.model;
    const bar = this.bars.barOf(time);
    const bodies = [...lane.times.keys()].filter((body) => this.bars.barOf(lane.times[body]) === bar);
    const count = bodies.length;
    const names = bodies
      .slice(0, mostNames)
      .map((body) => `${this.model.name(bodyOwner[body])} ${texts[columns.bodyTier[body]]}`);
    return [`${when}: ${formatCount(count)} ${lane.verb}`, ...names, ...(count > mostNames ? ["…"] : [])];
  }

  /**
   * @param {number} lane
   * @param {number} time
   */
  #describeStates(lane, time) {
    if (!this.showsStates || lane < 0) return [];
    const parts = this.bars.partsOf(lane, this.bars.barOf(time)).subarray(0, STATES.length);
    return STATES.flatMap(({ title }, i) => (parts[i] ? [`${title} ${formatShare(parts[i], sumOf(parts))}`] : []));
  }

  /** @param {number} barCount */
  #fillBars(barCount) {
    const { model, eventLanes, threadLanes } = this;
    const colours = [...(this.showsStates ? STATES : []), ...CATEGORIES].map(({ kind }) => kind);
    const bars = (this.bars = new Bars(eventLanes.length + threadLanes.length, barCount, this.length, colours));
    eventLanes.forEach(({ times, colour }, lane) => {
      const index = colours.indexOf(colour);
      for (const time of times) if (time !== NONE) bars.add(lane, bars.barOf(time), index, 1);
    });
    const laneOf = new Int32Array(this.head.threads.length);
    threadLanes.forEach(({ threads }, i) => threads.forEach((it) => (laneOf[it] = eventLanes.length + i)));
    const { sampleThread, sampleNode, sampleState } = model.columns;
    for (let i = 0; i < sampleNode.length; i++) {
      const colour = this.showsStates ? sampleState[i] : this.categories[sampleNode[i]];
      bars.addSample(laneOf[sampleThread[i]], colour, model, i);
    }

    // In wall time a thread fills its lane for as long as it lives. In CPU time all threads share one scale.
    const peaks = [...eventLanes, ...threadLanes].map((_, lane) => bars.peak(lane));
    const highest = Math.max(...peaks.slice(eventLanes.length));
    this.scales = peaks.map((peak, lane) => {
      const threads = threadLanes[lane - eventLanes.length]?.threads;
      if (!threads) return peak;
      if (!this.showsStates) return highest;
      return threads.length > 1 ? peak : bars.ticks / model.sampleTicks;
    });
  }

  draw() {
    const laneCount = this.eventLanes.length + this.threadLanes.length;
    const height = AXIS_HEIGHT + laneCount * LANE_HEIGHT;
    const context = freshContext(this.canvas, height);
    const theme = readTheme();
    const width = this.canvas.clientWidth;
    const { duration, frequency, samples } = this.head.runs[0];
    const samplesInLane = frequency ? duration * frequency : samples;
    const barCount = Math.ceil(Math.min(width / BAR_PIXELS, samplesInLane / LEAST_SAMPLES_PER_BAR)) || 1;
    if (barCount !== this.bars.count) this.#fillBars(barCount);
    this.#drawAxis(context, theme, height);
    for (let lane = 0; lane < laneCount; lane++) this.#drawLane(context, theme, lane);

    context.fillStyle = theme("text");
    this.eventLanes.forEach(({ times }, lane) => {
      for (const body of this.chosenFunction === NONE ? [] : this.model.bodies(this.chosenFunction)) {
        const x = Math.round((times[body] / this.length) * width);
        if (times[body] !== NONE) context.fillRect(x, AXIS_HEIGHT + lane * LANE_HEIGHT + 2, 1, LANE_HEIGHT - 3);
      }
    });
    this.#drawRange(context, theme, height);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {(name: string) => string} theme
   * @param {number} height
   */
  #drawAxis(context, theme, height) {
    const width = this.canvas.clientWidth;
    const seconds = this.length * this.head.tick;
    const rough = (seconds * AXIS_STEP_PIXELS) / Math.max(width, 1);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    context.font = `11px ${theme("sans")}`;
    for (let i = 0; i * step < seconds; i++) {
      const x = Math.round(((i * step) / seconds) * width);
      context.fillStyle = theme("rule");
      context.fillRect(x, 0, 1, height);
      context.fillStyle = theme("faint");
      const label = `${Number((i * step).toPrecision(6))} s`;
      const left = x + LABEL_PADDING;
      if (left + context.measureText(label).width < width) context.fillText(label, left, AXIS_HEIGHT / 2);
    }
  }

  /**
   * Events are on a root scale, so that a single one shows beside a burst.
   * @param {CanvasRenderingContext2D} context
   * @param {(name: string) => string} theme
   * @param {number} lane
   */
  #drawLane(context, theme, lane) {
    const room = LANE_HEIGHT - 3;
    const bottom = AXIS_HEIGHT + (lane + 1) * LANE_HEIGHT - 1;
    const barWidth = this.canvas.clientWidth / this.bars.count;
    const threads = this.threadLanes[lane - this.eventLanes.length]?.threads;
    const full = this.scales[lane];
    context.fillStyle = theme("rule");
    context.fillRect(0, bottom, this.canvas.clientWidth, 1);
    context.globalAlpha = threads && this.filter.threads.size && !this.filter.threads.has(threads[0]) ? 0.25 : 1;
    for (let bar = 0; bar < this.bars.count; bar++) {
      const parts = this.bars.partsOf(lane, bar);
      const sum = sumOf(parts);
      const height = threads ? room * Math.min(1, sum / full) : Math.max(2, room * Math.sqrt(sum / full));
      const left = Math.round(bar * barWidth);
      let top = bottom;
      parts.forEach((part, colour) => {
        if (!part) return;
        top -= (height * part) / sum;
        context.fillStyle = theme(this.bars.colours[colour]);
        context.fillRect(left, top, Math.round((bar + 1) * barWidth) - left, (height * part) / sum);
      });
    }
    context.globalAlpha = 1;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {(name: string) => string} theme
   * @param {number} height
   */
  #drawRange(context, theme, height) {
    const width = this.canvas.clientWidth;
    const [left, right] = [this.filter.from, this.filter.to].map((time) => (time / this.length) * width);
    if (right - left >= width) return;
    context.globalAlpha = 0.7;
    context.fillStyle = theme("panel");
    context.fillRect(0, AXIS_HEIGHT, left, height);
    context.fillRect(right, AXIS_HEIGHT, width - right, height);
    context.globalAlpha = 1;
    context.strokeStyle = theme("accent");
    context.strokeRect(left + 0.5, AXIS_HEIGHT + 0.5, right - left - 1, height - AXIS_HEIGHT - 1);
  }
}
