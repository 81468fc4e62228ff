// Charts over the run's time, in which a click or the arrow keys choose a kernel.
'use strict';

// Round numbers from 0 up to `most`, about `count` of them.
function linearTicks(most, count) {
  if (!(most > 0)) return [0];
  const power = 10 ** Math.floor(Math.log10(most / count));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor * count >= most);
  return Array.from({length: Math.floor(most / step) + 1}, (_, i) => i * step);
}

// `draw(x, width)` gives the marks, where x(seconds) is a position. `left` is the room for labels.
// `tip(kernel)` says what the pointer is on.
function timeChart({run, chosen, label, height, left = 0, draw, tip = kernelTip}) {
  const AXIS_HEIGHT = 20;
  let showChosen = () => {};
  chosen.follow(() => showChosen());
  const choose = (kernel) => holdStill(box, () => chosen.set(kernel));
  const box = responsive('div.chart', (width) => {
    const x = (seconds) => left + (width - left) * ratio(seconds, run.seconds);
    const kernelUnder = (event) => run.kernelAt(
      run.seconds * (event.clientX - box.getBoundingClientRect().left - left) / (width - left));
    const marker = svg('rect.marker', {y: 1, height: height - 1, rx: 1});
    showChosen = () => {
      const kernel = chosen.value;
      marker.setAttribute('x', x(kernel.startSeconds));
      marker.setAttribute('width', Math.max(x(kernel.seconds) - left, 1));
    };
    showChosen();
    const ticks = linearTicks(run.seconds, width / 110).filter((time) => x(time) < width - 24);
    return svg('svg', {width, height: height + AXIS_HEIGHT},
      {click: (event) => choose(kernelUnder(event))},
      withTooltip((event) => tip(kernelUnder(event))),
      draw(x, width), marker,
      ticks.map((time) => [
        svg('path.axis', {d: `M${x(time)} ${height}v4`}),
        svg('text', {x: x(time), y: height + 16, 'text-anchor': time > 0 ? 'middle' : 'start'},
          withoutZeros(formatSeconds(time))),
      ]));
  });
  return populate(box, [], [{
    tabindex: 0,
    role: 'group',
    'aria-label': `${label}. The left and right arrows choose a kernel.`,
    style: {height: `${height + AXIS_HEIGHT}px`},
    keydown(event) {
      const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
      if (!step) return;
      event.preventDefault();
      choose(run.kernels[chosen.value.index + step] ?? chosen.value);
    },
  }]);
}

function kernelTip(kernel) {
  return [
    html('b', kernel.name), ` · ${formatSeconds(kernel.seconds)}`,
    html('div.code', kernel.layer), html('div.code', kernel.operation), causeLabel(kernel.cause),
  ];
}

// The kernels in order. Each is green as far as it reaches the roofline, and has the colour of its
// cause above that.
function timelineView(run, chosen) {
  const HEIGHT = 56;
  const draw = (x) => {
    const block = (kernel, top, bottom) => {
      const width = x(kernel.seconds);
      return `M${x(kernel.startSeconds)} ${top}h${width > 4 ? width - 1 : width}V${bottom}` +
        `H${x(kernel.startSeconds)}z`;
    };
    const split = (kernel) => HEIGHT * ratio(kernel.lostSeconds, kernel.seconds);
    const path = (cause, blocks) => svg('path', {d: blocks.join(''), fill: causeColor(cause)});
    return [
      path('roofline', run.kernels.map((kernel) => block(kernel, split(kernel), HEIGHT))),
      [...groupBy(run.kernels, (kernel) => kernel.cause)].map(([cause, kernels]) =>
        path(cause, kernels.map((kernel) => block(kernel, 0, split(kernel))))),
    ];
  };
  return timeChart({run, chosen, label: 'The kernels in order', height: HEIGHT, draw});
}
