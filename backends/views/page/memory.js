// The use of L1 and of DRAM over time.
'use strict';

// By kernel, the bytes of those of `tensors` that are alive.
function liveBytes(tensors, kernelCount) {
  const bytes = new Float64Array(kernelCount + 1);
  for (const tensor of tensors) {
    bytes[tensor.begin] += tensor.bytes;
    bytes[tensor.end] -= tensor.bytes;
  }
  for (let i = 1; i < kernelCount; ++i) bytes[i] += bytes[i - 1];
  return bytes;
}

// Bands are {label, color, bytes}, from the bottom up, with bytes for each kernel.
function memoryChart(run, chosen, label, bands, capacity) {
  const [HEIGHT, TOP, LEFT] = [150, 14, 62];
  const upTo = (count, kernel) => sum(bands.slice(0, count), (band) => band.bytes[kernel.index]);
  const peak = largest(run.kernels, (kernel) => upTo(bands.length, kernel));
  const showsCapacity = peak > capacity / 3;
  const most = showsCapacity ? capacity : peak;
  const y = (bytes) => HEIGHT - (HEIGHT - TOP) * ratio(bytes, most);
  const unit = 1024 ** Math.floor(Math.log2(Math.max(most, 1)) / 10);
  const draw = (x, width) => [
    linearTicks(most / unit, 4).map((tick) => [
      svg('path.grid', {d: `M${LEFT} ${y(tick * unit)}H${width}`}),
      svg('text', {x: LEFT - 6, y: y(tick * unit) + 4, 'text-anchor': 'end'},
        withoutZeros(formatBytes(tick * unit))),
    ]),
    bands.map((band, i) => {
      const steps = run.kernels.map((kernel) =>
        `V${y(upTo(i + 1, kernel)).toFixed(1)}H${x(kernel.startSeconds + kernel.seconds)}`);
      return svg('path', {d: `M${LEFT} ${HEIGHT}${steps.join('')}V${HEIGHT}z`, fill: band.color});
    }).reverse(),
    showsCapacity && [
      svg('path.limit', {d: `M${LEFT} ${TOP}H${width}`}),
      svg('text', {x: width - 4, y: TOP + 13, 'text-anchor': 'end'},
        `capacity, ${formatBytes(capacity)}`),
    ],
  ];
  return timeChart({run, chosen, label, height: HEIGHT, left: LEFT, draw});
}

function memoryCard(run, chosen, title, tensors, bands, capacity) {
  const SHOWN = 5;
  const now = html('div');
  const bySize = [...tensors].sort((a, b) => b.bytes - a.bytes);
  chosen.follow(({index}) => {
    const alive = bySize.filter((tensor) => tensor.begin <= index && index < tensor.end);
    const columns = [
      {title: alive.length > SHOWN ? `Largest of ${counted(alive.length, 'tensor')}` : 'Tensor'},
      {title: 'Shape'}, {title: 'Held as'}, {title: 'Size', numeric: true}];
    refill(now,
      legend(bands.map((band) => ({...band, value: formatBytes(band.bytes[index])}))),
      alive.length > 0 && plainTable(columns, alive.slice(0, SHOWN).map((tensor) => [
        html('span.code.cut', {title: tensor.name}, tensor.name), html('span.code', tensor.shape),
        [tensor.format, tensor.distribution].filter(Boolean).join(', '), formatBytes(tensor.bytes)])));
  });
  return card(title, memoryChart(run, chosen, title, bands, capacity), now);
}

function memoryView(run, chosen) {
  const {chip, tensors} = run.report;
  if (!chip || tensors.length === 0) return null;
  const inL1 = tensors.filter((tensor) => tensor.in_l1);
  const inDram = tensors.filter((tensor) => !tensor.in_l1);
  const band = (label, color, bytes) => ({label, color: `var(--${color})`, bytes});
  const live = (all, ...kinds) =>
    liveBytes(all.filter((tensor) => kinds.includes(tensor.kind)), run.kernels.length);
  return section('memory', 'Memory', 'The figures below each chart are for the chosen kernel.',
    html('div.halves',
      memoryCard(run, chosen, 'L1 of one core', inL1, [
        band('firmware', 'slate', run.kernels.map(() => chip.l1_firmware_bytes)),
        band('tensors', 'blue', liveBytes(inL1, run.kernels.length)),
        band('circular buffers', 'cyan', run.kernels.map((kernel) => kernel.l1_bytes)),
      ], chip.l1_bytes),
      memoryCard(run, chosen, 'DRAM', inDram, [
        band('arguments and constants', 'slate', live(inDram, 'argument', 'constant')),
        band('results', 'cyan', live(inDram, 'result')),
        band('between kernels', 'blue', live(inDram, 'scratch')),
      ], chip.dram_bytes)));
}
