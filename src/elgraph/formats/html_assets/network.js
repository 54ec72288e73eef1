// Lays out a small network so that ties are short and no two labels overlap. The same input gives the same picture.

const APART = 3.2; // in ties, how far apart nodes without a path between them try to be

function distances(nodes, ties) {
  const table = nodes.map((a) => nodes.map((b) => (a === b ? 0 : Infinity)));
  for (const { first, second } of ties) {
    const [a, b] = [nodes.indexOf(first), nodes.indexOf(second)];
    table[a][b] = table[b][a] = 1;
  }
  nodes.forEach((_, via) =>
    table.forEach((row) => row.forEach((far, b) => (row[b] = Math.min(far, row[via] + table[via][b])))),
  );
  return table;
}

// Stress minimisation by stochastic gradient descent (Zheng, Pawar and Goodman, 2018).
function untangle(nodes, ties) {
  let seed = 1;
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const table = distances(nodes, ties);
  const terms = nodes.flatMap((a, i) => nodes.slice(0, i).map((b, j) => ({ a, b, far: table[i][j] })));
  for (const node of nodes) [node.x, node.y] = [random(), random()];
  for (let rate = 30; rate > 0.02; rate *= 0.94) {
    for (const term of terms) term.turn = random();
    for (const { a, b, far } of terms.sort((s, t) => s.turn - t.turn)) {
      const [dx, dy] = [a.x - b.x, a.y - b.y];
      const [length, wanted] = [Math.hypot(dx, dy) || 1e-6, far < Infinity ? far : APART];
      const isLoose = far === Infinity && length > wanted;
      const move = (Math.min(1, rate / wanted ** 2) * (isLoose ? 0.1 : 1) * (length - wanted)) / (2 * length);
      [a.x, a.y, b.x, b.y] = [a.x - move * dx, a.y - move * dy, b.x + move * dx, b.y + move * dy];
    }
  }
}

// Half way between the drawing's own positions and even spacing, so that it fills the box.
function spread(nodes, axis, size) {
  const sorted = nodes.toSorted((a, b) => a[axis] - b[axis]);
  const [low, high] = [sorted[0][axis], sorted.at(-1)[axis]];
  sorted.forEach((node, rank) => {
    const share = ((node[axis] - low) / (high - low || 1) + rank / (nodes.length - 1)) / 2;
    node[axis] = size * (0.06 + 0.88 * share);
  });
}

// Each node is a box of `width` and `height` around its centre. Returns whether any had to move.
function separate(nodes, width, height) {
  let hasMoved = false;
  nodes.forEach((a, i) => {
    for (const b of nodes.slice(0, i)) {
      const overX = (a.width + b.width) / 2 - Math.abs(a.x - b.x);
      const overY = (a.height + b.height) / 2 - Math.abs(a.y - b.y);
      if (overX <= 0 || overY <= 0) continue;
      const [axis, over] = overX < overY ? ["x", overX] : ["y", overY];
      const push = (a[axis] < b[axis] ? -1 : 1) * (over / 2 + 0.5);
      [a[axis], b[axis], hasMoved] = [a[axis] + push, b[axis] - push, true];
    }
  });
  for (const node of nodes) {
    node.x = Math.max(node.width / 2, Math.min(width - node.width / 2, node.x));
    node.y = Math.max(node.height / 2, Math.min(height - node.height / 2, node.y));
  }
  return hasMoved;
}

// Sets each node's `x` and `y`, and returns the height that they need.
function layOut(nodes, ties, width) {
  const area = nodes.reduce((sum, node) => sum + node.width * node.height, 0);
  for (let height = Math.max(180, (2.5 * area) / width); ; height *= 1.15) {
    untangle(nodes, ties);
    spread(nodes, "x", width);
    spread(nodes, "y", height);
    for (let round = 0; round < 300; round++) if (!separate(nodes, width, height)) return height;
    if (height > area / 20) return height;
  }
}
