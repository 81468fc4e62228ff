// A kernel's fused graph: an instruction in each row, joined to its operands by rails on the left.
'use strict';

const RAIL_ROW = 24;
const RAIL_LANE = 14;

const NODE_COLORS = new Map([
  [['parameter', 'result'], 'orange'],
  [['dot', 'convolution'], 'blue'],
  [['reduce', 'reduce-window'], 'pink'],
  [['bitcast', 'broadcast', 'concatenate', 'constant', 'copy', 'dynamic-slice',
    'dynamic-update-slice', 'gather', 'iota', 'pad', 'reshape', 'reverse', 'slice', 'transpose',
    'tuple'], 'slate'],
].flatMap(([opcodes, color]) => opcodes.map((opcode) => [opcode, color])));

// Scalar constants, and broadcasts of them, get no row: their users quote them.
function graphRows(nodes, describeInput) {
  const rows = [];
  const made = [];  // By node: its row, or its value as text.
  nodes.forEach((node, i) => {
    const operands = node.operands.map((operand) => made[operand]);
    const isScalar = node.opcode === 'constant' && node.attributes !== '';
    const broadcastsScalar = node.opcode === 'broadcast' && typeof operands[0] === 'string';
    if (i < nodes.length - 1 && (isScalar || broadcastsScalar)) {
      made.push(isScalar ? node.attributes : operands[0]);
      return;
    }
    const scalars = operands.filter((operand) => typeof operand === 'string');
    const call =
      operands.map((operand) => (typeof operand === 'string' ? operand : '·')).join(', ');
    made.push({
      ...node,
      position: rows.length,
      sources: operands.filter((operand) => typeof operand !== 'string'),
      call: scalars.length > 0 ? `(${call})` : '',
      about: node.opcode === 'parameter' ? describeInput(Number(node.attributes)) : node.attributes,
    });
    rows.push(made.at(-1));
  });
  return rows;
}

// A value keeps its lane until its last use. Returns how many lanes that takes.
function assignLanes(rows) {
  for (const row of rows) for (const source of row.sources) source.lastUse = row.position;
  const busyUntil = [];
  for (const row of rows) {
    const free = busyUntil.findIndex((position) => position <= row.position);
    row.lane = free < 0 ? busyUntil.length : free;
    busyUntil[row.lane] = row.lastUse ?? row.position;
  }
  return busyUntil.length;
}

function heldAs(tensor) {
  const memory = `${tensor.format} in ${tensor.in_l1 ? 'L1' : 'DRAM'}`;
  return tensor.distribution ? `${memory}, ${tensor.distribution}` : memory;
}

function fusedGraphView(report, kernel) {
  const describe = (number) => {
    const tensor = report.tensors[number];
    return tensor ? `%${tensor.name}, ${heldAs(tensor)}` : '';
  };
  const {graph, inputs, outputs} = kernel.details;
  const rows = graphRows(report.graphs[graph].nodes, (number) => describe(inputs[number]));
  const root = rows.at(-1);
  rows.push(...outputs.map((tensor, i) => ({
    opcode: 'result', position: rows.length + i, sources: [root], about: describe(tensor),
    shape: report.tensors[tensor].shape,
  })));
  const width = (assignLanes(rows) + 0.5) * RAIL_LANE;
  const x = (row) => (row.lane + 0.5) * RAIL_LANE;
  const y = (row) => (row.position + 0.5) * RAIL_ROW;
  const color = (row) => `var(--${NODE_COLORS.get(row.opcode) ?? 'violet'})`;
  const rail = (from, to) => `M${x(from)} ${y(from)}V${y(to) - RAIL_ROW * 0.75}` +
    `C${x(from)} ${y(to) - 4} ${x(from)} ${y(to)} ${x(to)} ${y(to)}`;
  return html('div.fused-graph',
    svg('svg', {width, height: rows.length * RAIL_ROW, 'aria-hidden': true},
      svg('path.rails', {d: rows.flatMap((to) => to.sources.map((f) => rail(f, to))).join('')}),
      rows.map((row) => svg('circle', {cx: x(row), cy: y(row), r: 4.5, fill: color(row)}))),
    html('table', html('tbody', rows.map((row) => html('tr', {style: {height: `${RAIL_ROW}px`}},
      html('td', html('b', row.opcode), row.call), html('td', row.shape),
      html('td.note', row.about))))));
}
