// The table of kernels.
'use strict';

function kernelTable(run, chosen) {
  const total = (field) => (kernels) => sum(kernels, (kernel) => kernel[field]);
  const orDash = (format) => (value) => (value > 0 ? format(value) : '–');
  const sourceColumn = run.kernels.some((kernel) => kernel.python_line) ?
    textColumn('Source', '11%', (kernel) => kernel.place, withoutFolders) :
    textColumn('HLO line', '84px', (kernel) => kernel.place, (at) => /:(\d+):\d+$/.exec(at)?.[1]);
  const columns = [
    {...textColumn('Operation', 'auto', (kernel) => kernel.operation), needs: 'medium'},
    {
      title: 'Order', hint: 'Its place in the program', width: '56px', numeric: true,
      ascending: true, needs: 'wide',
      value: (kernels) => kernels[0].index + 1,
      show: (place) => html('span.note', place),
    },
    {
      title: 'Time', hint: 'Simulated, for all its launches', width: 'var(--share-width)',
      numeric: true,
      value: total('seconds'),
      show: (seconds, _, most) => html('span.share', formatSeconds(seconds),
        meter(ratio(seconds, most)),
        html('span.note', formatPercent(ratio(seconds, run.seconds)))),
    },
    {
      title: 'Lost', hint: 'Time beyond its part of the roofline', width: '76px', numeric: true,
      value: total('lostSeconds'), show: orDash(formatSeconds), needs: 'wide',
    },
    {title: 'Cause', width: '120px', value: mainCause, show: causeLabel, needs: 'medium'},
    {
      title: 'Cores', width: '56px', numeric: true, needs: 'wide',
      value: (kernels) => largest(kernels, (kernel) => kernel.cores),
      show: (_, kernels) => common(kernels, (kernel) => kernel.cores),
    },
    {
      title: 'DRAM', hint: 'Bytes read and written', width: '82px', numeric: true,
      value: total('dram_bytes'), show: orDash(formatBytes), needs: 'wide',
    },
    {...sourceColumn, needs: 'wide'},
  ];
  return new TreeTable({
    noun: 'kernel',
    items: run.kernels,
    columns,
    sortBy: 'Time',
    textOf: (k) => [searchTextOf(k), k.cause,
      k.assumed_data ? 'assumed data' : '', k.scalar_code ? 'scalar code' : ''].join('\n'),
    chosen,
  }).element;
}
