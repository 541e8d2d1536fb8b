#!/bin/sh
# Renders the plain manifests from the chart.
set -eu
cd "$(dirname "$0")/../deploy"

# render FILE [HELM ARGUMENT]...
render() {
	file=$1
	shift
	rendered=$(helm template holdpoint chart --namespace holdpoint --set image.repository=localhost/holdpoint "$@")
	{
		echo '# Code generated from the chart by "make generate". DO NOT EDIT.'
		# Releases of helm differ in the blank lines that they keep.
		printf '%s\n' "$rendered" | sed '/^ *$/d; /^# Source: /d'
	} >"$file"
}

render manifests/kubernetes/holdpoint.yaml
render manifests/openshift/holdpoint.yaml --values chart/values-openshift.yaml
