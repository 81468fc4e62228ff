// Where the time goes, and the three largest losses.
'use strict';

function lossCard(run, loss, chosen) {
  const kernel = run.kernels[loss.kernels[0]];
  const seconds = loss.cycles * run.secondsPerCycle;
  const others = loss.kernels.length - 1;
  const show = () => {
    chosen.set(kernel);
    goTo('kernel');
  };
  return html('div.card.loss', {style: {'--cause': causeColor(loss.cause)}},
    html('h3', capitalized(loss.cause),
      html('span.amount', `${formatSeconds(seconds)} lost`,
        html('span.note', ` · ${formatPercent(ratio(seconds, run.seconds))}`))),
    html('div.where',
      html('p', linkButton(kernel.name, show),
        others > 0 && ` and ${formatCount(others)} like it`, ' at ',
        html('span.code', {title: kernel.place}, withoutFolders(kernel.place))),
      kernel.layer && html('p.code.note', kernel.layer),
      html('p.code.note', kernel.operation)),
    html('p', loss.explanation),
    lossAdviceView(run.report, loss));
}

function lossesView(run, chosen) {
  const losses = run.report.losses.filter((loss) => loss.cycles > 0).slice(0, 3);
  if (losses.length === 0) return null;
  const byCause = secondsByCause(run.kernels);
  return section('losses', 'Where the time goes',
    'What a kernel takes beyond its part of the roofline counts against its main cause.',
    card('', causeBar(byCause, run.seconds),
      legend([...byCause].filter(([, seconds]) => seconds >= run.seconds / 2000)
        .map(([cause, seconds]) => ({
          label: cause,
          color: causeColor(cause),
          value: formatPercent(ratio(seconds, run.seconds)),
        })))),
    html('div.thirds.losses', losses.map((loss) => lossCard(run, loss, chosen))));
}
