// The few Grafana panels that the dashboard uses, so that the mixin has no dependencies.
local datasource = { type: 'prometheus', uid: '${datasource}' };

local panel(type, title, description, target) = {
  type: type,
  title: title,
  description: description,
  datasource: datasource,
  targets: [{ refId: 'A', datasource: datasource } + target],
  fieldConfig: { defaults: {}, overrides: [] },
};

local instant(expr) = { expr: expr, instant: true, range: false };

{
  // defaults sets field options, such as the unit, for a whole panel.
  defaults(fields):: { fieldConfig+: { defaults+: fields } },

  // named shows each value, counted from 0, as a word on a colour.
  named(states):: $.defaults({
    mappings: [{
      type: 'value',
      options: { [std.toString(i)]: states[i] { index: i } for i in std.range(0, std.length(states) - 1) },
    }],
  }),

  // turns colours a panel from a value on.
  turns(color, from):: $.defaults({
    color: { mode: 'thresholds' },
    thresholds: { mode: 'absolute', steps: [{ color: 'green', value: null }, { color: color, value: from }] },
  }),

  stat(title, description, expr):: panel('stat', title, description, instant(expr)) {
    options: { colorMode: 'background', graphMode: 'none', textMode: 'value', reduceOptions: { calcs: ['lastNotNull'] } },
  },

  // tiles shows a named tile for each series.
  tiles(title, description, expr, legend):: panel('stat', title, description, instant(expr) { legendFormat: legend }) {
    options: { colorMode: 'background', graphMode: 'none', textMode: 'value_and_name', orientation: 'auto', reduceOptions: { calcs: ['lastNotNull'] } },
  },

  timeline(title, description, expr, legend):: panel('state-timeline', title, description, { expr: expr, legendFormat: legend }) {
    options: { mergeValues: true, showValue: 'auto', alignValue: 'left', legend: { showLegend: false } },
  } + $.defaults({ color: { mode: 'fixed', fixedColor: 'text' }, custom: { fillOpacity: 80 } }),

  graph(title, description, expr, legend):: panel('timeseries', title, description, { expr: expr, legendFormat: legend }) {
    options: { legend: { showLegend: true, displayMode: 'list', placement: 'bottom' }, tooltip: { mode: 'multi', sort: 'desc' } },
  } + $.defaults({ min: 0, custom: { lineInterpolation: 'stepAfter' } }),

  // table shows the labels in columns, an array of [label, heading] in which "Value" is the sample.
  table(title, description, expr, columns, overrides={}):: panel('table', title, description, instant(expr) { format: 'table' }) {
    transformations: [{
      id: 'organize',
      options: {
        excludeByName: { Time: true },
        indexByName: { [columns[i][0]]: i for i in std.range(0, std.length(columns) - 1) },
        renameByName: { [column[0]]: column[1] for column in columns },
      },
    }],
    fieldConfig+: {
      overrides: [
        {
          matcher: { id: 'byName', options: heading },
          properties: [{ id: id, value: overrides[heading][id] } for id in std.objectFields(overrides[heading])],
        }
        for heading in std.objectFields(overrides)
      ],
    },
  },

  datasourceVariable: { name: 'datasource', label: 'Data source', type: 'datasource', query: 'prometheus' },

  // labelVariable's "All" also matches series that lack the label.
  labelVariable(name, series, label):: {
    name: name,
    type: 'query',
    datasource: datasource,
    query: 'label_values(%s, %s)' % [series, label],
    refresh: 2,
    sort: 1,
    multi: true,
    includeAll: true,
    allValue: '.*',
    current: { text: 'All', value: '$__all' },
  },

  // grid places rows of equally wide panels, one below the other, and numbers them.
  grid(rows)::
    local top(r) = std.sum([row.height for row in rows[:r]]);
    local place(r, row) =
      local width = 24 / std.length(row.panels);
      std.mapWithIndex(function(c, p) p { gridPos: { x: c * width, y: top(r), w: width, h: row.height } }, row.panels);
    std.mapWithIndex(function(i, p) p { id: i + 1 }, std.flattenArrays(std.mapWithIndex(place, rows))),
}
