// The timeline's bars: for each lane and each short span of time, how much there was of each colour.

class Bars {
  /**
   * @param {number} laneCount
   * @param {number} count of bars in a lane
   * @param {number} length of a lane, in ticks
   * @param {string[]} colours variables of theme.css
   */
  constructor(laneCount, count, length, colours) {
    this.count = count;
    this.ticks = length / count;
    this.colours = colours;
    this.parts = new Float64Array(laneCount * count * colours.length);
  }

  /** @param {number} time */
  barOf(time) {
    return Math.floor(time / this.ticks);
  }

  /**
   * @param {number} lane
   * @param {number} bar
   * @param {number} colour
   * @param {number} weight
   */
  add(lane, bar, colour, weight) {
    this.parts[(lane * this.count + bar) * this.colours.length + colour] += weight;
  }

  /**
   * Spreads a stretch over all the bars that it touches.
   * @param {number} lane
   * @param {number} colour
   * @param {Model} model
   * @param {number} sample
   */
  addSample(lane, colour, model, sample) {
    const end = model.sampleTime[sample];
    const weight = model.sampleWeight[sample];
    const last = this.barOf(end);
    if (!model.sampleIsStretch[sample]) return this.add(lane, last, colour, weight);
    for (let bar = Math.max(0, this.barOf(end - weight * model.sampleTicks)); bar <= last; bar++)
      this.add(lane, bar, colour, model.weightWithin(sample, bar * this.ticks, (bar + 1) * this.ticks));
  }

  /**
   * The weight of each colour.
   * @param {number} lane
   * @param {number} bar
   */
  partsOf(lane, bar) {
    const first = (lane * this.count + bar) * this.colours.length;
    return this.parts.subarray(first, first + this.colours.length);
  }

  /**
   * The weight of the highest bar.
   * @param {number} lane
   */
  peak(lane) {
    return Math.max(...Array.from({ length: this.count }, (_, bar) => sumOf(this.partsOf(lane, bar))));
  }
}
