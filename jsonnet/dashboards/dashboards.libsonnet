{
  grafanaDashboards+:: {
    'holdpoint.json': (import 'holdpoint.libsonnet')($._config),
  },
}
