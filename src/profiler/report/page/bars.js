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
   * @param {Model} model
   * @param {Int32Array} laneOf each thread
   * @param {Uint8Array | null} colourOf each node; null to colour samples by their state
   */
  addSamples(model, laneOf, colourOf) {
    const { sampleThread, sampleNode, sampleState, sampleTime, sampleIsStretch } = model.columns;
    const { sampleWeight } = model;
    for (let i = 0; i < sampleNode.length; i++) {
      const colour = colourOf ? colourOf[sampleNode[i]] : sampleState[i];
      if (sampleIsStretch[i]) this.#addStretch(laneOf[sampleThread[i]], colour, model, i);
      else this.add(laneOf[sampleThread[i]], this.barOf(sampleTime[i]), colour, sampleWeight[i]);
    }
  }

  /**
   * Spreads a stretch over all the bars that it touches.
   * @param {number} lane
   * @param {number} colour
   * @param {Model} model
   * @param {number} sample
   */
  #addStretch(lane, colour, model, sample) {
    const end = model.sampleTime[sample];
    const start = end - model.sampleWeight[sample] * model.sampleTicks;
    for (let bar = Math.max(0, this.barOf(start)); bar <= this.barOf(end); bar++)
      this.add(lane, bar, colour, model.stretchWithin(sample, bar * this.ticks, (bar + 1) * this.ticks));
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
