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

// One of the chip's memories. Bands are {label, color, bytes}, from the bottom up, with bytes for
// each kernel. `peakBytes` is the report's own figure.
class Memory {
  constructor(run, {id, title, tensors, bands, capacity, peakBytes}) {
    Object.assign(this, {id, title, bands, capacity, peakBytes});
    this.tensors = [...tensors].sort((a, b) => b.bytes - a.bytes);
    this.fullest = run.kernels.reduce((a, b) => (this.bytesAt(b) > this.bytesAt(a) ? b : a));
    this.reachesPeak = this.bytesAt(this.fullest) >= peakBytes;
  }

  // Of the lowest `count` bands.
  bytesAt(kernel, count = this.bands.length) {
    return sum(this.bands.slice(0, count), (band) => band.bytes[kernel.index]);
  }
}

// L1 and DRAM, or nothing if the report has no details.
function memoriesOf(run) {
  const {chip, tensors, peak_l1_bytes, peak_dram_bytes} = run.report;
  if (!chip || tensors.length === 0 || run.kernels.length === 0) return [];
  const inL1 = tensors.filter((tensor) => tensor.in_l1);
  const inDram = tensors.filter((tensor) => !tensor.in_l1);
  const band = (label, color, bytes) => ({label, color: `var(--${color})`, bytes});
  const live = (all, ...kinds) =>
    liveBytes(all.filter((tensor) => kinds.includes(tensor.kind)), run.kernels.length);
  const gaps = (field) => band('gaps between tensors', 'brown',
    run.kernels.map((kernel) => kernel.details?.[field] ?? 0));
  return [
    new Memory(run, {
      id: 'l1', title: 'L1 of one core', tensors: inL1,
      capacity: chip.l1_bytes, peakBytes: peak_l1_bytes,
      bands: [
        band('firmware', 'slate', run.kernels.map(() => chip.l1_firmware_bytes)),
        band('tensors', 'blue', liveBytes(inL1, run.kernels.length)),
        gaps('l1_gap_bytes'),
        band('circular buffers', 'cyan', run.kernels.map((kernel) => kernel.l1_bytes)),
      ],
    }),
    new Memory(run, {
      id: 'dram', title: 'DRAM', tensors: inDram,
      capacity: chip.dram_bytes, peakBytes: peak_dram_bytes,
      bands: [
        band('arguments and constants', 'slate', live(inDram, 'argument', 'constant')),
        band('results', 'cyan', live(inDram, 'result')),
        band('between kernels', 'blue', live(inDram, 'scratch')),
        gaps('dram_gap_bytes'),
      ],
    }),
  ];
}

const leaning = (isOnTheRight) => ({'text-anchor': isOnTheRight ? 'end' : 'start'});

function peakMark(memory, x, y, isOnTheRight) {
  const bytes = formatBytes(memory.bytesAt(memory.fullest));
  return svg('g.peak', svg('path', {d: `M${x} ${y - 1}l-5 -8h10z`}),
    svg('text', {x: x + (isOnTheRight ? -8 : 8), y: y - 4}, leaning(isOnTheRight),
      `${memory.reachesPeak ? 'peak' : 'most in a kernel'}, ${bytes}`));
}

function memoryChart(run, chosen, memory) {
  const [HEIGHT, TOP, LEFT] = [160, 18, 62];
  const {title, bands, capacity, fullest} = memory;
  const peak = memory.bytesAt(fullest);
  const showsCapacity = peak > capacity / 3;
  const most = showsCapacity ? capacity : peak;
  const y = (bytes) => HEIGHT - (HEIGHT - TOP) * ratio(bytes, most);
  const unit = 1024 ** Math.floor(Math.log2(Math.max(most, 1)) / 10);
  const draw = (x, width) => {
    const peakX = x(fullest.startSeconds + fullest.seconds / 2);
    const isOnTheRight = peakX > (LEFT + width) / 2;
    return [
      linearTicks(most / unit, 4).map((tick) => [
        svg('path.grid', {d: `M${LEFT} ${y(tick * unit)}H${width}`}),
        svg('text', {x: LEFT - 6, y: y(tick * unit) + 4, 'text-anchor': 'end'},
          withoutZeros(formatBytes(tick * unit))),
      ]),
      bands.map((band, i) => {
        const steps = run.kernels.map((kernel) =>
          `V${y(memory.bytesAt(kernel, i + 1)).toFixed(1)}` +
          `H${x(kernel.startSeconds + kernel.seconds)}`);
        return svg('path', {d: `M${LEFT} ${HEIGHT}${steps.join('')}V${HEIGHT}z`, fill: band.color});
      }).reverse(),
      showsCapacity && [
        svg('path.limit', {d: `M${LEFT} ${TOP}H${width}`}),
        svg('text', {x: isOnTheRight ? LEFT : width, y: TOP - 5}, leaning(!isOnTheRight),
          `capacity, ${formatBytes(capacity)}`),
      ],
      peakMark(memory, peakX, y(peak), isOnTheRight),
    ];
  };
  const tip = (kernel) =>
    [kernelTip(kernel), html('div', `${formatBytes(memory.bytesAt(kernel))} of ${title}`)];
  return timeChart({run, chosen, label: title, height: HEIGHT, left: LEFT, draw, tip});
}

// Every tensor is counted, though the smallest of very many share a row.
function tensorTable(tensors) {
  const MOST_ROWS = 200;
  if (tensors.length === 0) return html('p.note', 'No tensor is here during this kernel.');
  const rest = tensors.slice(MOST_ROWS);
  const rows = tensors.slice(0, MOST_ROWS).map(({name, shape, format, distribution, bytes}) => [
    [html('div.code', name), html('div.note', [shape, `as ${format}`, distribution].join(', '))],
    formatBytes(bytes)]);
  if (rest.length > 0) {
    rows.push([`${formatCount(rest.length)} more`, formatBytes(sum(rest, ({bytes}) => bytes))]);
  }
  return plainTable(
    [{title: counted(tensors.length, 'tensor')}, {title: 'Size', numeric: true}], rows);
}

function memoryCard(run, chosen, memory) {
  const {id, title, bands, tensors, fullest, peakBytes, reachesPeak} = memory;
  const figures = html('div.where');
  const list =
    html('div.tensors', {tabindex: 0, role: 'region', 'aria-label': `Tensors in ${title}`});
  chosen.follow((kernel) => {
    const {index, name} = kernel;
    refill(figures,
      html('p.total', html('b', formatBytes(memory.bytesAt(kernel))), ` in all, during ${name}`,
        memory.bytesAt(kernel) >= peakBytes && '. This is the peak.'),
      legend(bands.map((band) => ({...band, value: formatBytes(band.bytes[index])}))));
    refill(list, tensorTable(tensors.filter(({begin, end}) => begin <= index && index < end)));
  });
  const toPeak = linkButton('Go to the peak', () => holdStill(toPeak, () => chosen.set(fullest)));
  const note = !reachesPeak && html('p.note', `The report’s peak is ${formatBytes(peakBytes)}. ` +
    'It comes outside the kernels that ran, or the report is too old to list the gaps.');
  return populate(card([title, toPeak], memoryChart(run, chosen, memory), note, figures, list), [],
    [{id, tabindex: -1}]);
}

function memoryView(run, chosen, memories) {
  return memories.length > 0 &&
    section('memory', 'Memory', 'The figures below each chart are for the chosen kernel.',
      html('div.halves', memories.map((memory) => memoryCard(run, chosen, memory))));
}
