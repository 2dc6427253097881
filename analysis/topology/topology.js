// The page of `rivno topology`: the comparison, and the network with each link as heavy as its load.
const { nodes, links } = data.network;
const neighbours = Array.from({ length: nodes }, () => []);
for (const [a, b] of links) {
  neighbours[a].push(b);
  neighbours[b].push(a);
}

function hopsFrom(source) {
  const hops = new Int16Array(nodes).fill(-1);
  hops[source] = 0;
  const queue = [source];
  for (const node of queue) {
    for (const other of neighbours[node]) {
      if (hops[other] >= 0) continue;
      hops[other] = hops[node] + 1;
      queue.push(other);
    }
  }
  return hops;
}

// Moves random pairs towards a distance equal to their hops, ever more gently. It is seeded, so the
// page always looks the same.
function layOut() {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const hops = neighbours.map((_, node) => hopsFrom(node));
  const [xs, ys] = [0, 1].map(() => Float64Array.from(neighbours, random));
  const strongest = (data.network.diameter + 1) ** 2;
  const rounds = 60;
  for (let round = 0; round < rounds; ++round) {
    const strength = strongest * (0.02 / strongest) ** (round / (rounds - 1));
    for (let left = Math.min(8 * nodes * nodes, 200000); left > 0; --left) {
      const [a, b] = [Math.floor(random() * nodes), Math.floor(random() * nodes)];
      if (a === b) continue;
      const [dx, dy] = [xs[a] - xs[b], ys[a] - ys[b]];
      const apart = Math.sqrt(dx * dx + dy * dy) || 1;
      const pull = (Math.min(1, strength / hops[a][b] ** 2) * (apart - hops[a][b])) / (2 * apart);
      xs[a] -= pull * dx;
      ys[a] -= pull * dy;
      xs[b] += pull * dx;
      ys[b] += pull * dy;
    }
  }
  return [xs, ys];
}

function drawing() {
  const size = Math.min(1060, 320 + 70 * Math.sqrt(nodes));
  const radius = nodes <= 128 ? 12 : nodes <= 512 ? 5 : 2.5;
  const [xs, ys] = layOut().map((places) => {
    const [low, high] = [Math.min(...places), Math.max(...places)];
    return places.map((place) => 16 + (size - 32) * (high > low ? (place - low) / (high - low) : 0.5));
  });
  const most = largest(data.loads);
  const line = (index) => {
    const [[a, b], load] = [links[index], data.loads[index]];
    const share = most > 0 ? load / most : 0;
    const look = { stroke: heat(0.1 + 0.9 * share), "stroke-width": ((1 + 4 * share) * radius) / 12 + 0.3 };
    const ends = { x1: xs[a], y1: ys[a], x2: xs[b], y2: ys[b] };
    return svg("line", { ...ends, ...look }, svg("title", {}, `${a}-${b}: ${formatBytes(load)}`));
  };
  const dot = (others, node) =>
    svg(
      "g",
      { transform: `translate(${xs[node]} ${ys[node]})` },
      svg("title", {}, `Rank ${node}, linked to ${others.join(", ") || "none"}`),
      svg("circle", { r: radius, fill: "white", stroke: INK }),
      radius > 10 && svg("text", { "text-anchor": "middle", y: 4 }, node),
    );
  const lightestFirst = [...links.keys()].sort((i, j) => data.loads[i] - data.loads[j]);
  const box = { viewBox: `0 0 ${size} ${size}`, width: size, role: "img", "aria-label": "The network" };
  return svg("svg", box, lightestFirst.map(line), neighbours.map(dot));
}

section("Cost", table(data.table[0], data.table.slice(1)), data.remarks.map((text) => note(text)));
section("Links", note("A darker, wider link carries more. Point at a link or a node for details."), drawing());
