// The chip as it is laid out, with how busy the chosen kernel keeps its cores, links and banks.
'use strict';

const PITCH = 36;
const TILE = 25;

// In the order of a load's links. The two NoCs run side by side, in opposite directions.
const LINK_KINDS = [
  {noc: 0, dx: 1, dy: 0, way: 'right'},
  {noc: 0, dx: 0, dy: 1, way: 'down'},
  {noc: 1, dx: -1, dy: 0, way: 'left'},
  {noc: 1, dx: 0, dy: -1, way: 'up'},
];

const centerOf = (position) => (position + 0.5) * PITCH;
const inPercent = (thousandths) => Math.round(thousandths / 10);
const STEPS_OF_ARROWS =
  {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

// Routers are numbered row by row.
const placeOf = (chip, router) => [router % chip.noc_x, Math.floor(router / chip.noc_x)];

function linkMarks(chip, load) {
  return load.links.map((busy, i) => {
    const {noc, dx, dy, way} = LINK_KINDS[i % LINK_KINDS.length];
    const [x, y] = placeOf(chip, Math.floor(i / LINK_KINDS.length));
    const aside = noc === 0 ? -4 : 4;
    const share = Math.min(busy / 1000, 1);
    return busy >= 5 && svg('path.link', {
      d: `M${centerOf(x) + (dx === 0 ? aside : 0)} ${centerOf(y) + (dy === 0 ? aside : 0)}` +
        `l${dx * PITCH} ${dy * PITCH}`,
      'stroke-width': 1 + 6 * share,
      'stroke-opacity': 0.3 + 0.7 * share,
    }, withTooltip(() => `NoC ${noc}, ${way} from router (${x},${y}): ${inPercent(busy)}% busy`));
  });
}

// `busy` is undefined for what the kernel does not use.
function tileMark(kind, x, y, busy, tip) {
  const box = {
    x: centerOf(x) - TILE / 2, y: centerOf(y) - TILE / 2, width: TILE, height: TILE,
    rx: kind === 'bank' ? TILE / 2 : 4,
  };
  if (busy === undefined) return svg('rect.idle', box, withTooltip(tip));
  return svg(`g.${kind}`, withTooltip(tip), svg('rect.ground', box),
    svg('rect', box, {'fill-opacity': 0.1 + 0.9 * Math.min(busy / 1000, 1)}),
    svg(busy > 620 ? 'text.on-color' : 'text', {x: centerOf(x), y: centerOf(y) + 3.5},
      inPercent(busy)));
}

function coreMarks(chip, kernel, load, unit) {
  const used = new Map(load.cores.map((core) => [`${core.x},${core.y}`, core.busy]));
  return chip.rows.slice(0, chip.grid_y).map((row, y) =>
    chip.columns.slice(0, chip.grid_x).map((column, x) => {
      const busy = used.get(`${x},${y}`);
      return tileMark('core', column, row, busy?.[unit], () => [
        html('b', `Core (${x},${y})`),
        busy ? kernel.units.map(({name}, i) => html('div', `${name} ${inPercent(busy[i])}% busy`)) :
          ' is idle',
      ]);
    }));
}

// Banks may share a router, which then shows the busiest.
function bankMarks(chip, load) {
  const byRouter =
    groupBy(load.banks.keys(), (bank) => `${chip.bank_x[bank]},${chip.bank_y[bank]}`);
  return [...byRouter.values()].map((banks) => tileMark(
    'bank', chip.bank_x[banks[0]], chip.bank_y[banks[0]], largest(banks, (b) => load.banks[b]),
    () => banks.map((b) => html('div', `DRAM bank ${b}: ${inPercent(load.banks[b])}% busy`))));
}

// All that the plan shows at one router, in words.
function describeRouter(chip, kernel, load, router) {
  const [x, y] = placeOf(chip, router);
  const core = load.cores.find((c) => chip.columns[c.x] === x && chip.rows[c.y] === y);
  const banks = [...load.banks.keys()].filter((b) => chip.bank_x[b] === x && chip.bank_y[b] === y);
  const shares = (names, busy) =>
    names.map((name, i) => `${name} ${inPercent(busy[i])}%`).join(', ');
  return [
    html('b', `Router (${x},${y}).`), ' Links: ',
    shares(LINK_KINDS.map(({way}) => way), load.links.slice(router * LINK_KINDS.length)), '.',
    core && ` Core (${core.x},${core.y}): ${shares(kernel.units.map((u) => u.name), core.busy)}.`,
    banks.map((bank) => ` DRAM bank ${bank}: ${inPercent(load.banks[bank])}%.`),
  ];
}

// Attributes with which the arrows and the pointer move `router` about the plan.
function withRouterCursor(chip, router) {
  const moveTo = (x, y) =>
    router.set(clamp(y, 0, chip.noc_y - 1) * chip.noc_x + clamp(x, 0, chip.noc_x - 1));
  return {
    tabindex: 0,
    keydown(event) {
      const step = STEPS_OF_ARROWS[event.key];
      if (!step) return;
      event.preventDefault();
      moveTo(...placeOf(chip, router.value).map((position, i) => position + step[i]));
    },
    click({currentTarget, clientX, clientY}) {
      const {x, y} =
        new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM().inverse());
      moveTo(Math.floor(x / PITCH), Math.floor(y / PITCH));
    },
  };
}

function floorPlanView(run, chosen) {
  const {chip, loads} = run.report;
  if (!chip || loads.length === 0) return null;
  const units = chosen.value.units.map((unit) => unit.name);
  const unit = new Observable('math');
  const router = new Observable(0);
  const plan = svg('svg.floor-plan', withRouterCursor(chip, router),
    {viewBox: `0 0 ${chip.noc_x * PITCH} ${chip.noc_y * PITCH}`, role: 'application'});
  const cursor = svg('rect.cursor', {width: PITCH - 4, height: PITCH - 4, rx: 6});
  const reading = html('p.note.router', {role: 'status'});
  const key = html('div');
  const showRouter = () => {
    const [x, y] = placeOf(chip, router.value);
    populate(cursor, [], [{x: x * PITCH + 2, y: y * PITCH + 2}]);
    const kernel = chosen.value;
    refill(reading, describeRouter(chip, kernel, loads[kernel.details.load], router.value));
  };
  // It starts at the busiest link.
  chosen.follow((kernel) => {
    const {links} = loads[kernel.details.load];
    router.set(Math.floor(Math.max(links.indexOf(largest(links, Number)), 0) / LINK_KINDS.length));
    showRouter();
  });
  router.followChanges(showRouter);
  const draw = () => {
    hideTooltip();
    const kernel = chosen.value;
    const load = loads[kernel.details.load];
    const entries = [
      [`core’s ${unit.value}`, 'blue', load.cores.map((c) => c.busy[units.indexOf(unit.value)])],
      ['DRAM bank', 'orange', load.banks],
      ['NoC link', 'yellow', load.links],
    ].map(([label, color, busy]) =>
      ({label, color: `var(--${color})`, value: `${inPercent(largest(busy, Number))}%`}));
    refill(plan,
      {'aria-label': 'Floor plan. The arrows go from router to router.'},
      // A link that wraps around the torus is cut off at the edge.
      svg('svg', {width: chip.noc_x * PITCH, height: chip.noc_y * PITCH}, linkMarks(chip, load)),
      coreMarks(chip, kernel, load, units.indexOf(unit.value)), bankMarks(chip, load), cursor);
    refill(key, html('p.note', 'Percent of the time busy. The busiest:'), legend(entries));
  };
  chosen.follow(draw);
  unit.follow(draw);
  return card(['Floor plan', segmented('Thread', units, unit)], plan, key, reading);
}
