// The page of one report.
'use strict';

function kernelSections(run) {
  if (run.kernels.length === 0) return null;
  const {losses} = run.report;
  const chosen = new Observable(run.kernels[losses[0]?.kernels[0] ?? 0]);
  return [
    lossesView(run, chosen),
    section('kernels', 'Kernels', 'Choose one, by a click or the arrow keys, to see it below.',
      card('', timelineView(run, chosen), kernelTable(run, chosen))),
    kernelView(run, chosen),
    memoryView(run, chosen),
  ];
}

function showReport(report) {
  const run = new Run(report);
  showPage({
    title: report.module || 'Unread module',
    subtitle: [run.platform && `on ${run.platform}`, flagList(report.flags)],
    links: [['losses', 'Losses'], ['kernels', 'Kernels'], ['kernel', 'Chosen kernel'],
      ['memory', 'Memory'], ['mesh', 'Chips'], ['passes', 'Passes']],
    content: [
      answersView(run),
      kernelSections(run),
      meshView(run),
      passesView(report),
      report.simulate_seconds > 0 && html('footer.note',
        report.device && 'Device times are simulated. ',
        `The host took ${formatSeconds(report.compile_seconds)} to compile the module, and ` +
        `${formatSeconds(report.simulate_seconds)} to run it.`),
    ],
  });
}

showReport(pageData());
