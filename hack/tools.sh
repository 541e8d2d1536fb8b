#!/bin/sh
# Installs the programs that the tests need and that are not on PATH: from
# Debian's packages, or from conda-forge into a cache where the lab finds them.
#
# Usage: hack/tools.sh [etcd|kubernetes|helm|golangci-lint|goreleaser|zookeeper|prometheus|alertmanager|chromium|tmux|databases]...
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
# Keep in step with the Makefile and test/lab/programs.go.
cache=${HOLDPOINT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/holdpoint}
mkdir -p "$cache/bin"
PATH=$cache/bin:$PATH
debian=''
missing=''

have() {
	for program; do
		command -v "$program" >/dev/null || return 1
	done
}

# from_conda PACKAGE[=VERSION] PROGRAM...
from_conda() {
	package=$1
	prefix=$cache/conda/${package%%=*}
	shift
	for manager in micromamba mamba conda; do
		have "$manager" || continue
		echo "Installing $package from conda-forge"
		"$manager" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$package" || break
		for program; do
			ln -sf "$prefix/bin/$program" "$cache/bin/$program"
		done
		return
	done
	missing="$missing
  $*: put on PATH, or install micromamba to get conda-forge's $package"
}

install_debian() {
	sudo=''
	[ "$(id -u)" -eq 0 ] || sudo=sudo
	echo "Installing Debian's$debian"
	# shellcheck disable=SC2086 # The list is meant to split.
	have apt-get && $sudo apt-get update -qq &&
		$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $debian >/dev/null ||
		missing="$missing
 $debian: install these Debian packages, or your system's equivalents"
}

[ $# -gt 0 ] || set -- etcd kubernetes helm zookeeper prometheus alertmanager chromium tmux databases
for tool; do
	case $tool in
	etcd)
		# Always ours: packaged releases cannot serve streaming lists.
		go build -C "$root/test/tools" -o "$cache/bin/etcd" ./etcd
		;;
	kubernetes)
		# As a set, since kubectl supports only servers close to its own version.
		if ! have kube-apiserver kube-controller-manager kube-scheduler kubectl; then
			from_conda kubernetes-server=1.34 kube-apiserver kube-controller-manager kube-scheduler
			from_conda kubernetes-client=1.34 kubectl
		fi
		;;
	helm) have helm || from_conda kubernetes-helm=4 helm ;;
	golangci-lint) have golangci-lint || from_conda golangci-lint=2.12 golangci-lint ;;
	goreleaser) have goreleaser || from_conda goreleaser=2.11 goreleaser ;;
	zookeeper) have zkServer.sh || [ -x /usr/share/zookeeper/bin/zkServer.sh ] || debian="$debian zookeeper" ;;
	prometheus) have prometheus promtool || debian="$debian prometheus" ;;
	alertmanager) have alertmanager amtool || have prometheus-alertmanager amtool || debian="$debian prometheus-alertmanager" ;;
	chromium) have chromium || debian="$debian chromium" ;;
	tmux) have tmux || debian="$debian tmux" ;;
	databases)
		have redis-server || from_conda redis-server redis-server
		have minio || from_conda minio-server minio
		have postgres initdb pg_basebackup psql || from_conda postgresql postgres initdb pg_basebackup psql
		have prometheus-redis-exporter || debian="$debian prometheus-redis-exporter"
		have prometheus-postgres-exporter || debian="$debian prometheus-postgres-exporter"
		;;
	*)
		echo "$0: unknown tool $tool" >&2
		exit 2
		;;
	esac
done
[ -z "$debian" ] || install_debian

if [ -n "$missing" ]; then
	echo "These programs are missing and could not be installed:$missing" >&2
	exit 1
fi
