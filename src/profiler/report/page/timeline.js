// The timeline's panel. The range and the threads that are chosen here filter the page.

const LEAST_DRAG_PIXELS = 5;
/** A drag that is shorter than this is a range only if it goes more sideways than up or down. */
const SURE_DRAG_PIXELS = 40;

class Timeline {
  /**
   * @param {View} view
   * @param {ProfileHead} head
   */
  constructor(view, head) {
    this.view = view;
    this.head = head;
    this.area = byId("timeline");
    this.lanes = new Lanes(view, head);
    /**
     * Where the pointer went down, until it is released.
     * @type {PointerEvent | null}
     */
    this.press = null;
    this.labels = this.#addLabels();
    this.#listenToPointer();
    this.#listenToKeys();
    new ResizeObserver(() => this.#draw()).observe(byId("lanes"));
    addEventListener("themechange", () => this.#draw());
    byId("reset-filter").addEventListener("click", () => view.change({ range: [], threads: [] }));
    view.watch(["weights"], () => this.#showFigures());
    view.watch(["weights", "chosen"], () => this.#draw());
  }

  #addLabels() {
    const { eventLanes, threadLanes } = this.lanes;
    const parts = (/** @type {string} */ name) => [
      element("span", { class: "lane-name" }, name),
      element("span", { class: "hint push" }),
    ];
    const events = eventLanes.map(({ title }) => element("div", { class: "hint" }, ...parts(title)));
    const threads = threadLanes.map((lane) =>
      button({ title: lane.title }, () => this.#toggle(lane), ...parts(lane.name)),
    );
    byId("lanes").style.cssText = `--lane-height: ${LANE_HEIGHT}px; --axis-height: ${AXIS_HEIGHT}px`;
    byId("lane-labels").append(...events, ...threads);
    return { events, threads };
  }

  /** A thread's share is of all threads in the range, so that those left out can still be compared. */
  #showFigures() {
    const { weights, state, isFiltered } = this.view;
    const [from = 0, to = Infinity] = state.range;
    this.lanes.eventLanes.forEach(({ times }, i) => {
      let count = 0;
      for (const time of times) if (time >= from && time < to) count++;
      this.labels.events[i].children[1].textContent = formatCount(count);
    });
    const whole = sumOf(weights.threads);
    this.lanes.threadLanes.forEach(({ threads }, i) => {
      const label = this.labels.threads[i];
      label.children[1].textContent = formatShare(sumOf(threads.map((thread) => weights.threads[thread])), whole);
      label.ariaPressed = String(state.threads.includes(threads[0]));
    });
    byId("reset-filter").toggleAttribute("disabled", !isFiltered);
  }

  #listenToPointer() {
    const { area } = this;
    const cancel = () => {
      this.press = null;
      this.#draw();
    };
    area.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      this.press = event;
      area.setPointerCapture(event.pointerId);
      showTooltip(event, []);
    });
    area.addEventListener("pointermove", (event) => {
      if (this.press) this.#draw(this.#draggedRange(this.press, event));
      else if (event.pointerType !== "touch")
        showTooltip(event, this.lanes.describe(this.#laneAt(event), this.#timeAt(event)));
    });
    area.addEventListener("pointerup", (event) => {
      const { press } = this;
      if (!press) return;
      cancel();
      const range = this.#draggedRange(press, event);
      const isClick = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < LEAST_DRAG_PIXELS;
      const lane = this.lanes.threadLanes[this.#laneAt(event) - this.lanes.eventLanes.length];
      if (range) this.view.change({ range });
      else if (isClick && lane) this.#toggle(lane);
    });
    // The browser takes over a swipe that it scrolls by.
    area.addEventListener("pointercancel", cancel);
    area.addEventListener("pointerleave", (event) => showTooltip(event, []));
    area.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !this.press) return;
      event.preventDefault();
      cancel();
    });
  }

  #listenToKeys() {
    onKeys(this.area, { ArrowLeft: () => this.#adjust(-1 / 2, 1), ArrowRight: () => this.#adjust(1 / 2, 1) });
    onKeys(document.body, {
      "+": () => this.#adjust(0, 1 / 2),
      "=": () => this.#adjust(0, 1 / 2),
      "-": () => this.#adjust(0, 2),
    });
  }

  /** @param {PointerEvent} event */
  #timeAt(event) {
    const { left, width } = this.area.getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1) * this.lanes.length;
  }

  /** @param {PointerEvent} event */
  #laneAt({ clientY }) {
    if (clientY < this.lanes.axis.getBoundingClientRect().bottom) return NONE;
    return Math.floor((clientY - this.lanes.canvas.getBoundingClientRect().top) / LANE_HEIGHT);
  }

  /**
   * Gives nothing for a click, or for a swipe up or down.
   * @param {PointerEvent} start
   * @param {PointerEvent} end
   */
  #draggedRange(start, end) {
    const least = clamp(Math.abs(end.clientY - start.clientY), LEAST_DRAG_PIXELS, SURE_DRAG_PIXELS);
    if (Math.abs(end.clientX - start.clientX) < least) return undefined;
    const times = [this.#timeAt(start), this.#timeAt(end)];
    return this.#rangeOf(Math.min(...times), Math.max(...times));
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  #rangeOf(start, end) {
    const { length } = this.lanes;
    const from = clamp(Math.round(start), 0, length - 1);
    const to = clamp(Math.round(end), from + 1, length);
    return to - from < length ? [from, to] : [];
  }

  /**
   * @param {number} shift in lengths of the range
   * @param {number} factor
   */
  #adjust(shift, factor) {
    const [from = 0, to = this.lanes.length] = this.view.state.range;
    const length = clamp((to - from) * factor, 1, this.lanes.length);
    const start = clamp((from + to - length) / 2 + shift * length, 0, this.lanes.length - length);
    this.view.change({ range: this.#rangeOf(start, start + length) }, "range");
  }

  /** @param {ThreadLane} lane */
  #toggle(lane) {
    const chosen = new Set(this.view.state.threads);
    const wasChosen = chosen.has(lane.threads[0]);
    for (const thread of lane.threads) chosen[wasChosen ? "delete" : "add"](thread);
    this.view.change({ threads: [...chosen].sort((a, b) => a - b) });
  }

  #draw(range = this.view.state.range) {
    const { threads } = this.view.state;
    const parts = [
      range.map((time) => formatTime(time * this.head.tick)).join(" to "),
      threads.length ? formatAmount(new Set(threads).size, "thread") : "",
    ].filter((part) => part);
    const text = parts.length ? `Showing ${parts.join(", ")}` : "Drag a range or click a thread to filter the page";
    if (byId("range").textContent !== text) byId("range").textContent = text;
    this.lanes.draw(range);
  }
}
