// Finds a function in the flame graph, even where its boxes are too narrow to have been laid out.

/** Only so many of a function's heaviest nodes are followed to the root. */
const MOST_FOLLOWED_NODES = 300;

/**
 * The functions from the root to the heaviest box of a function; none if it has no box.
 * @param {BoxLayout} layout
 * @param {Weights} weights
 * @param {number} func
 */
function heaviestPath(layout, weights, func) {
  const { model, self, total } = weights;
  if (layout.inverted && weights.functionSelf[func]) return [func];
  const nodes = weights.nodesOf(func).filter((node) => model.outermost[node] && !layout.folds?.isFolded[node]);
  /** @type {Map<string, number>} */
  const paths = new Map();
  for (const node of nodes.sort((a, b) => total[b] - total[a]).slice(0, MOST_FOLLOWED_NODES)) {
    let origin = node;
    if (layout.inverted) for (let it = node; it < model.end[node]; it++) if (self[it] > self[origin]) origin = it;
    addTo(paths, layout.pathToNode(node, origin).join(), layout.weights[origin]);
  }
  return heaviestFirst(paths).at(0)?.[0].split(",").map(Number) ?? [];
}

/**
 * The least zoom at which the box at the end of a path has some fraction of the graph's width.
 * @param {BoxLayout} layout that has not run yet
 * @param {number[]} path
 * @param {number} leastWidth
 */
function zoomToSee(layout, path, leastWidth) {
  const { zoomed } = layout.run(path, Infinity);
  let box = zoomed;
  while (box.parent && zoomed.weight >= box.parent.weight * leastWidth) box = box.parent;
  return pathTo(box);
}
