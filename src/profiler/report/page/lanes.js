// Draws the timeline: its axis, a lane for each thread, and lanes for code being compiled and unloaded.

const LANE_HEIGHT = 20;
const AXIS_HEIGHT = 16;
const BAR_PIXELS = 3;
const AXIS_STEP_PIXELS = 90;
/** A bar spans at least this many sampling periods, or it would show the sampler's rhythm. */
const LEAST_SAMPLES_PER_BAR = 4;
/** Threads past this share the last lane. */
const MOST_THREAD_LANES = 100;

/**
 * @typedef {{title: string, verb: string, colour: string, times: Int32Array}} EventLane
 * @typedef {{name: string, title: string, threads: number[], weight: number}} ThreadLane
 */

class Lanes {
  /**
   * @param {View} view
   * @param {ProfileHead} head
   */
  constructor(view, head) {
    const { model } = view;
    this.view = view;
    this.model = model;
    this.head = head;
    this.axis = /** @type {HTMLCanvasElement} */ (byId("axis"));
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("tracks"));
    this.length = model.tickCount;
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
  }

  /** @returns {ThreadLane[]} */
  #findThreadLanes() {
    const lanes = this.head.threads.map(({ name, process, tid, pid }, thread) => ({
      name: `${name} ${tid}`,
      title: `Thread ${tid} (${name}) of process ${pid} (${process})`,
      threads: [thread],
      weight: 0,
    }));
    const weights = this.view.isFiltered
      ? sumByIndex(this.model.sampleWeight, this.model.columns.sampleThread, lanes.length)
      : this.view.weights.threads;
    lanes.forEach((lane, thread) => (lane.weight = weights[thread]));
    const busy = lanes.filter(({ weight }) => weight).sort((a, b) => b.weight - a.weight);
    const rest = busy.splice(MOST_THREAD_LANES);
    const name = formatAmount(rest.length, "other thread");
    const weight = sumOf(rest.map((lane) => lane.weight));
    return weight ? [...busy, { name, title: name, threads: rest.flatMap((lane) => lane.threads), weight }] : busy;
  }

  /**
   * @param {number} index of a lane
   * @param {number} time
   */
  describe(index, time) {
    const mostNames = 6;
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
    if (!this.showsStates || !this.threadLanes[lane - this.eventLanes.length]) return [];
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
    bars.addSamples(model, laneOf, this.showsStates ? null : this.categories);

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

  /** @param {number[]} range to mark; empty for none */
  draw(range) {
    const laneCount = this.eventLanes.length + this.threadLanes.length;
    const height = laneCount * LANE_HEIGHT;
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
      for (const body of this.view.chosen === NONE ? [] : this.model.bodies(this.view.chosen)) {
        const x = Math.round((times[body] / this.length) * width);
        if (times[body] !== NONE) context.fillRect(x, lane * LANE_HEIGHT + 2, 1, LANE_HEIGHT - 3);
      }
    });
    if (range.length) this.#drawRange(context, theme, height, range);
  }

  /**
   * The axis has a canvas of its own, which stays while the lanes scroll. Its marks run on through the lanes.
   * @param {CanvasRenderingContext2D} lanes
   * @param {(name: string) => string} theme
   * @param {number} height
   */
  #drawAxis(lanes, theme, height) {
    const context = freshContext(this.axis, AXIS_HEIGHT);
    const width = this.canvas.clientWidth;
    const seconds = this.length * this.head.tick;
    const rough = (seconds * AXIS_STEP_PIXELS) / Math.max(width, 1);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    context.font = `11px ${theme("sans")}`;
    for (let i = 0; i * step < seconds; i++) {
      const x = Math.round(((i * step) / seconds) * width);
      context.fillStyle = lanes.fillStyle = theme("rule");
      context.fillRect(x, 0, 1, AXIS_HEIGHT);
      lanes.fillRect(x, 0, 1, height);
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
    const bottom = (lane + 1) * LANE_HEIGHT - 1;
    const barWidth = this.canvas.clientWidth / this.bars.count;
    const threads = this.threadLanes[lane - this.eventLanes.length]?.threads;
    const chosen = this.view.state.threads;
    const full = this.scales[lane];
    context.fillStyle = theme("rule");
    context.fillRect(0, bottom, this.canvas.clientWidth, 1);
    context.globalAlpha = threads && chosen.length && !chosen.includes(threads[0]) ? 0.25 : 1;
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
   * @param {number[]} range
   */
  #drawRange(context, theme, height, range) {
    const width = this.canvas.clientWidth;
    const [left, right] = range.map((time) => (time / this.length) * width);
    context.globalAlpha = 0.7;
    context.fillStyle = theme("panel");
    context.fillRect(0, 0, left, height);
    context.fillRect(right, 0, width - right, height);
    context.globalAlpha = 1;
    context.strokeStyle = theme("accent");
    context.strokeRect(left + 0.5, 0.5, right - left - 1, height - 1);
  }
}
