// "Hide native": which functions stay, and which frame gets the time of each frame that goes.

/**
 * Hiding is of use only if the stacks have frames that would go and frames that would stay.
 * @param {Model} model
 */
function hasBothKindsOfCode(model) {
  const { frameFunction } = model.columns;
  const isFirstGenerated = frameFunction.length > 0 && model.isGenerated(frameFunction[0]);
  // The frames are in the order of their sites' functions, so most are the same as the one before.
  for (let frame = 1; frame < frameFunction.length; frame++) {
    const func = frameFunction[frame];
    if (func !== frameFunction[frame - 1] && model.isGenerated(func) !== isFirstGenerated) return true;
  }
  return false;
}

class WithoutNative {
  /** @param {Model} model */
  constructor(model) {
    const { nodeCount, parent, func } = model;
    const { functionKind, functionName } = model.columns;
    /** Marks the functions that stay. */
    this.shown = Uint8Array.from(functionKind, (_, it) => Number(model.isGenerated(it)));
    /** For each node: itself if it stays, or else the nearest caller that does, or NONE. */
    this.heir = new Int32Array(nodeCount);
    /** For each node that goes: the name of what its heir called, as an index of a text. */
    this.called = new Int32Array(nodeCount);
    for (let node = 0; node < nodeCount; node++) {
      const above = parent[node];
      if (this.shown[func[node]]) {
        this.heir[node] = node;
      } else {
        this.heir[node] = above === NONE ? NONE : this.heir[above];
        this.called[node] = this.heir[node] === above ? functionName[func[node]] : this.called[above];
      }
    }
  }
}
