// Each kernel's matrix throughput against its FLOPs for each byte of DRAM traffic.
'use strict';

// Equal kernels share a point.
function rooflinePoints(run) {
  const products = run.kernels.filter((kernel) => kernel.matrix_flops > 0 && kernel.seconds > 0);
  const groups = groupBy(products, (k) => `${k.matrix_flops} ${k.dram_bytes} ${k.cycles}`);
  return [...groups.values()].map((kernels) => ({
    kernels,
    intensity: kernels[0].matrix_flops / kernels[0].dram_bytes,  // Infinite with no traffic.
    speed: kernels[0].matrix_flops / kernels[0].seconds,
    seconds: sum(kernels, (kernel) => kernel.seconds),
  })).sort((a, b) => b.seconds - a.seconds);
}

// The grid's peak at each fidelity that is used, highest first.
function matrixPeaks(run) {
  const speeds = run.kernels.filter((kernel) => kernel.matrix_cycles > 0).map((kernel) =>
    Number((kernel.matrix_flops / kernel.matrix_cycles / run.secondsPerCycle).toPrecision(4)));
  return [...new Set(speeds)].sort((a, b) => b - a);
}

// Covers `values` and a margin, from position `from` to `to`.
function logScale(values, from, to) {
  const low = Math.log10(values.reduce((a, b) => Math.min(a, b)) / 2);
  const high = Math.log10(largest(values, Number) * 2);
  const scale = (value) => from + (to - from) * (Math.log10(value) - low) / (high - low);
  scale.least = 10 ** low;
  scale.ticks = [];
  for (let power = Math.floor(low); power <= high; ++power) {
    for (const factor of high - low < 2.5 ? [1, 2, 5] : [1]) scale.ticks.push(factor * 10 ** power);
  }
  scale.ticks = scale.ticks.filter((tick) => tick >= 10 ** low && tick <= 10 ** high);
  return scale;
}

function drawRoofline(run, points, chosen, width) {
  const [HEIGHT, LEFT, TOP, BOTTOM, L1_COLUMN] = [420, 44, 22, 382, 44];
  const bandwidth = run.report.chip.dram_bytes_per_second;
  const peaks = matrixPeaks(run);
  const intensities = points.map((point) => point.intensity).filter(Number.isFinite);
  const hasL1Column = intensities.length < points.length;
  const right = width - (hasL1Column ? L1_COLUMN : 0);
  const ridge = peaks[0] / bandwidth;
  const x = logScale([...intensities, ridge / 5, ridge * 5], LEFT, right);
  const y = logScale(
    [...points.map((point) => point.speed), peaks[0], peaks[0] / 10], BOTTOM, TOP);
  const foot = Math.max(x.least, y.least / bandwidth);
  const [footX, footY] = [x(foot), y(foot * bandwidth)];
  const [ridgeX, ridgeY] = [x(ridge), y(peaks[0])];
  const slope = Math.atan2(ridgeY - footY, ridgeX - footX) * 180 / Math.PI;
  const plain = (value) =>
    value.toLocaleString('en-US', {notation: 'compact', maximumSignificantDigits: 3});
  for (const point of points) {
    const [kernel] = point.kernels;
    point.mark = svg('circle.point', {
      cx: Number.isFinite(point.intensity) ? x(point.intensity) : width - L1_COLUMN / 2,
      cy: y(point.speed),
      r: 3 + 7 * Math.sqrt(point.seconds / points[0].seconds),
      fill: causeColor(kernel.cause),
      click: () => holdStill(point.mark.ownerSVGElement, () => chosen.set(kernel)),
    }, withTooltip(() => [kernelTip(kernel), html('div', formatRate(point.speed, 'FLOP/s'),
      point.kernels.length > 1 && `, in each of ${point.kernels.length} kernels`)]));
  }
  return svg('svg', {width, height: HEIGHT, role: 'img', 'aria-label': 'Roofline plot'},
    x.ticks.map((tick) => [
      svg('path.grid', {d: `M${x(tick)} ${TOP}V${BOTTOM}`}),
      svg('text', {x: x(tick), y: BOTTOM + 15, 'text-anchor': 'middle'}, plain(tick)),
    ]),
    y.ticks.map((tick) => [
      svg('path.grid', {d: `M${LEFT} ${y(tick)}H${width}`}),
      svg('text', {x: LEFT - 6, y: y(tick) + 4, 'text-anchor': 'end'}, plain(tick / 1e12)),
    ]),
    svg('path.axis', {d: `M${LEFT} ${TOP}V${BOTTOM}H${width}`}),
    svg('text', {x: 0, y: 10}, 'TFLOP/s'),
    svg('text', {x: (LEFT + right) / 2, y: HEIGHT - 4, 'text-anchor': 'middle'},
      'FLOPs for each byte of DRAM traffic'),
    hasL1Column &&
      svg('text', {x: width - L1_COLUMN / 2, y: BOTTOM + 15, 'text-anchor': 'middle'}, '∞'),
    svg('path.roof', {d: `M${footX} ${footY}L${ridgeX} ${ridgeY}`}),
    svg('text.roof-label', {
      transform: `translate(${ridgeX} ${ridgeY}) rotate(${slope})`,
      x: -12, y: -8, 'text-anchor': 'end',
    }, `DRAM, ${formatRate(bandwidth, 'B/s')}`),
    peaks.map((speed) => [
      svg('path.roof', {d: `M${x(speed / bandwidth)} ${y(speed)}H${width}`}),
      svg('text.roof-label', {x: width, y: y(speed) - 6, 'text-anchor': 'end'},
        `matrix unit, ${formatRate(speed, 'FLOP/s')}`),
    ]),
    points.map((point) => point.mark));
}

function rooflineView(run, chosen) {
  if (!run.report.chip) return null;
  const points = rooflinePoints(run);
  if (points.length === 0) {
    return card('Roofline', html('p.note', 'No kernel multiplies matrices.'));
  }
  const showChosen = () => {
    for (const {mark, kernels} of points) {
      mark?.classList.toggle('chosen', kernels.includes(chosen.value));
      if (kernels.includes(chosen.value)) mark?.parentNode.append(mark);
    }
  };
  chosen.follow(showChosen);
  const others = run.kernels.length - sum(points, (point) => point.kernels.length);
  return card('Roofline',
    responsive('div.chart.roofline', (width) => {
      const plot = drawRoofline(run, points, chosen, width);
      showChosen();
      return plot;
    }),
    html('p.note', 'A point’s size is its time, and its colour its cause.',
      others > 0 && ` Left out: ${counted(others, 'kernel')} with no matrix work.`));
}
