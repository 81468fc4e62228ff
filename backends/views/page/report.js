// The page of one report.
'use strict';

// The kernel that the address names, or else the one that loses the most.
function chosenKernel(run) {
  const chosen = new Observable(run.kernels[run.report.losses[0]?.kernels[0] ?? 0]);
  followAddress('kernel', (name) =>
    chosen.set(run.kernels.find((kernel) => kernel.name === name) ?? chosen.value));
  chosen.followChanges((kernel) => {
    hideTooltip();
    keepInAddress('kernel', kernel.name);
  });
  return chosen;
}

function kernelSections(run, chosen, memories) {
  if (run.kernels.length === 0) return null;
  return [
    section('kernels', 'Kernels', 'Choose one, by a click or the arrow keys, to see it below.',
      card('', timelineView(run, chosen), kernelTable(run, chosen))),
    kernelView(run, chosen),
    memoryView(run, chosen, memories),
  ];
}

function showReport(report) {
  const run = new Run(report);
  const chosen = chosenKernel(run);
  const memories = memoriesOf(run);
  const showPeak = Object.fromEntries(memories.map(({id, fullest}) => [id, () => {
    chosen.set(fullest);
    goTo(id);
  }]));
  showPage({
    title: report.module || 'Unread module',
    subtitle: [run.platform && `on ${run.platform}`, flagList(report.flags)],
    links: [['losses', 'Losses'], ['advice', 'Advice'], ['kernels', 'Kernels'],
      ['kernel', 'Chosen kernel'], ['memory', 'Memory'], ['mesh', 'Chips'], ['passes', 'Passes']],
    content: [
      answersView(run, showPeak),
      lossesView(run, chosen),
      adviceView(report),
      kernelSections(run, chosen, memories),
      meshView(run),
      passesView(report),
      report.simulate_seconds > 0 && html('footer.note',
        report.device && 'Device times are simulated. ',
        `The host took ${formatSeconds(report.compile_seconds)} to compile the module, and ` +
        `${formatSeconds(report.simulate_seconds)} to run it.`),
    ],
  });
  if (chosen.value && addressSettings().get('kernel') === chosen.value.name) goTo('kernel');
}

showReport(pageData());
