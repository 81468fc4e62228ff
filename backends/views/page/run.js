// A report, with what several views derive from it.
'use strict';

// Where the tree of layers has a kernel: in the layer of its main work. If it also holds the
// innermost layers beside that one, the place is named for them all: "attention/key + query".
function placeAmongLayers(layers, outerLayers) {
  const parentOf = (layer) => layer.slice(0, layer.lastIndexOf('/') + 1);
  const [main = ''] = layers;
  if (outerLayers.has(main)) return main;
  const parent = parentOf(main);
  const beside = layers.filter((layer) => parentOf(layer) === parent && !outerLayers.has(layer));
  return parent + [...new Set(beside)].map((layer) => layer.slice(parent.length)).join(' + ');
}

// The layers that have others within them.
function outerLayersOf(kernels) {
  return new Set(kernels.flatMap(({layer}) =>
    [...layer.matchAll(/\//g)].map((slash) => layer.slice(0, slash.index))));
}

// All by which a reader may look for a kernel.
const searchTextOf = (kernel) => [kernel.name, kernel.op_name, kernel.layer, kernel.operation,
  kernel.source, ...kernel.op_names, ...kernel.layers, ...kernel.work].join('\n');

class Run {
  constructor(report) {
    this.report = report;
    this.hasTotal = report.total !== 'unknown';
    this.secondsPerCycle =
      this.hasTotal ? ratio(report.device_seconds, report.cycles) : ratio(1, report.chip?.clock_hz);
    const outerLayers = outerLayersOf(report.kernels);
    let start = 0;
    this.kernels = report.kernels.map((kernel, index) => {
      const seconds = kernel.cycles * this.secondsPerCycle;
      start += seconds;
      return {
        ...kernel,
        index,
        layer: kernel.layer && placeAmongLayers([kernel.layer, ...kernel.layers], outerLayers),
        seconds,
        startSeconds: start - seconds,
        lostSeconds: Math.max(seconds - kernel.roofline_cycles * this.secondsPerCycle, 0),
        place: kernel.python_line || kernel.source,
      };
    });
    this.seconds = start;
  }

  get platform() {
    return this.report.device || this.report.platform;
  }

  // The device's time, and beside it what it leaves out.
  timeView() {
    const {total, device_seconds, host_instructions, failure} = this.report;
    const remarks = [
      this.hasTotal ? 'simulated' : 'since data decides how often a loop runs',
      failure?.stage === 'running' && 'until it failed',
      host_instructions.length > 0 &&
        `without ${counted(host_instructions.length, 'instruction')} on the host`];
    return [total === 'at most' && 'At most ',
      this.hasTotal ? formatSeconds(device_seconds) : 'No total',
      html('small', remarks.filter(Boolean).join(', '))];
  }

  // The kernel that runs at a time, if each one's launches are taken together.
  kernelAt(seconds) {
    let [low, high] = [0, this.kernels.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.kernels[middle].startSeconds <= seconds) low = middle;
      else high = middle - 1;
    }
    return this.kernels[low];
  }
}

const shellWord = (word) =>
  (/^[\w.,:/=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const flagList = (flags) => flags.map((flag) => [' ', html('code.flag', shellWord(flag))]);
