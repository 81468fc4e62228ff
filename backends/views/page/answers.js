// The three answers with which a page opens: does it fit, is it right, and how fast is it.
'use strict';

function answer(question, tone, headline, ...content) {
  return html('div.card.answer', html('h2', question),
    html(`p.headline.${tone}`, headline), content);
}

function gauge(label, used, capacity) {
  return html('div.gauge',
    html('span', label),
    html('span.note', formatBytes(used), capacity > 0 && ` of ${formatBytes(capacity)}`),
    capacity > 0 && meter(used / capacity, used > capacity ? 'var(--bad)' : undefined));
}

const remark = (lead, names) =>
  names.length > 0 && html('p.note', html('b', lead), ' ', formatList(names));

const doesNotFit = (failure) => failure?.stage === 'compiling' && failure.out_of_room;

// A sentence in which each flag can be copied whole.
const withFlags = (text) =>
  text.split(/(--[\w=]+)/).map((part, i) => (i % 2 === 0 ? part : html('code.flag', part)));

// By how much, and what to do.
function shortageView({failure, experiments}) {
  const {memory, needed_bytes: needed, available_bytes: available, message, remedies} = failure;
  return [
    memory ? [
      html('p', `It needs ${formatBytes(needed - available)} more ${memory} than a chip has.`),
      gauge(memory, needed, available),
    ] : html('p', message.split('\n')[0]),
    html('ul.remedies', remedies.map((remedy) => html('li', withFlags(capitalized(remedy))))),
    experiments.length > 0 && linkButton(
      `${counted(experiments.length, 'tested way')} to make it fit`, () => goTo('advice')),
  ];
}

// `showPeak` has a function for each memory whose peak the page can show.
function fitAnswer(report, showPeak) {
  const {device, chip, failure, peak_l1_bytes, peak_dram_bytes, host_instructions} = report;
  const question = 'Does it fit?';
  const label = (text, show) => (show ? linkButton(text, show) : text);
  if (doesNotFit(failure)) return answer(question, 'bad', 'No', shortageView(report));
  if (!device) return answer(question, 'neutral', failure ? 'Not known' : 'No device');
  const isWhole = host_instructions.length === 0;
  return answer(question, isWhole ? 'good' : 'doubtful', isWhole ? 'Yes' : 'With the host’s help',
    gauge(label('L1 of one core', showPeak.l1), peak_l1_bytes, chip?.l1_bytes),
    gauge(label('DRAM', showPeak.dram), peak_dram_bytes, chip?.dram_bytes),
    remark('On the host, and not timed:', host_instructions));
}

function rightAnswer({comparison, liberties, hazards}) {
  const [tone, headline] = new Map([
    ['match', ['good', 'Yes']],
    ['mismatch', ['bad', 'No']],
    ['inconclusive', ['doubtful', 'Inconclusive']],
  ]).get(comparison?.verdict) ?? ['neutral', 'Not checked'];
  const taken = [...groupBy(liberties, (liberty) => liberty.what)].map(([what, places]) =>
    `${what} in ${places.length === 1 ? places[0].place : counted(places.length, 'place')}`);
  return answer('Is it right?', tone, headline,
    comparison?.detail && html('p', `${capitalized(comparison.detail)}.`),
    remark('Hazards:', hazards.map(({kernel, explanation}) => `in ${kernel}, ${explanation}`)),
    remark('Liberties:', taken));
}

function describeLoop({name, count, iterations, iteration_seconds}) {
  const each = formatSeconds(iteration_seconds);
  if (count === 'unknown') return `${name} takes ${each} for each iteration`;
  return `${name} runs ${count === 'at most' ? 'at most ' : ''}${counted(iterations, 'time')}`;
}

const describeChoice = ({name, branch_seconds}) =>
  `${name} takes ${branch_seconds.map(formatSeconds).join(' or ')}`;

function totalTimeNote({total_seconds, time_parts}) {
  const floors = time_parts.filter((part) => part.is_floor && part.seconds > 0);
  return remark(`${formatSeconds(total_seconds)} in all, with floors for`,
    floors.map(({name, seconds}) => `${name} ${formatSeconds(seconds)}`));
}

function speedAnswer(run) {
  const {report, kernels} = run;
  const question = 'How fast is it?';
  if (!report.device) return answer(question, 'neutral', 'Not simulated');
  const isExact = (loop) => loop.count === 'exact';
  const loops = [...report.loops].sort((a, b) => isExact(a) - isExact(b));
  const share = ratio(report.roofline_seconds, report.device_seconds);
  const guessed = kernels.filter((kernel) => kernel.assumed_data);
  const limit = report.roofline_limit === 'DRAM' ? 'DRAM' : 'the matrix unit';
  return answer(question, 'plain', run.timeView(),
    share > 0 && html('div.gauge',
      html('span', `${formatPercent(share)} of the roofline`),
      html('span.note', formatSeconds(report.roofline_seconds),
        report.roofline_limit && `, set by ${limit}`),
      meter(share, causeColor('roofline'))),
    html('p.note', counted(kernels.length, 'kernel'),
      run.hasTotal && `, ${formatCount(report.cycles)} cycles`),
    totalTimeNote(report),
    remark('Loops:', loops.map(describeLoop)),
    remark('The slowest branch counts:', report.choices.map(describeChoice)),
    guessed.length > 0 &&
      html('p.note', `The time of ${counted(guessed.length, 'kernel')} rests on assumed data.`));
}

function failureNotice(failure) {
  return failure && html('div.card.failure', {role: 'alert'},
    html('h2', `It failed while ${failure.stage}`), html('pre', failure.message));
}

const warningNotice = (warnings) => warnings.length > 0 &&
  html('div.card', html('h2', 'Warnings'), warnings.map((warning) => html('p', warning)));

// A module that does not fit has its answer on the first card, so the error comes after that.
function answersView(run, showPeak) {
  const {failure, warnings} = run.report;
  return [
    !doesNotFit(failure) && failureNotice(failure),
    warningNotice(warnings),
    html('div.thirds', {id: 'answers'},
      fitAnswer(run.report, showPeak), rightAnswer(run.report), speedAnswer(run)),
    doesNotFit(failure) && html('details.card.failure',
      html('summary', 'The whole error'), html('pre', failure.message)),
  ];
}
