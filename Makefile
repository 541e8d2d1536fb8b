# Keep in step with hack/tools.sh and test/lab/programs.go.
HOLDPOINT_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/holdpoint
export HOLDPOINT_CACHE
WITH_TOOLS := PATH="$$HOLDPOINT_CACHE/bin:$$PATH"

VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo v0.0.0-dev)
REVISION := $(shell git rev-parse HEAD 2>/dev/null)
STAMP := github.com/prometheus/common/version
LDFLAGS := -X $(STAMP).Version=$(VERSION:v%=%) -X $(STAMP).Revision=$(REVISION)

# The tests mostly wait, so more of them run at once than there are cores.
PARALLEL ?= 6

DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
IMAGE ?= localhost/holdpoint
DOWNLOAD_URL ?= https://github.com/holdpoint/holdpoint/releases/download/$(VERSION)
RELEASE = '$(HOLDPOINT_CACHE)/bin/holdpoint-release' -out '$(DIST)' -version '$(VERSION:v%=%)' -revision '$(REVISION)' \
	-ldflags '$(LDFLAGS)' -epoch $(or $(SOURCE_DATE_EPOCH),$(shell git log -1 --format=%ct 2>/dev/null),0)

.PHONY: build demo unit test test-clients test-cluster lint generate tools lab bench bench-evaluate dist image release-tool clean help

build: ## Build bin/holdpoint
	go build -ldflags '$(LDFLAGS)' -o bin/holdpoint ./cmd/exporter

demo: build ## Check the incidents in examples/, plan an upgrade, lint a manifest, then serve them; needs only Go
	bin/holdpoint check -f examples; test $$? -eq 1
	@echo
	bin/holdpoint plan -f examples/single-point-of-failure.yaml; test $$? -eq 1
	@echo
	bin/holdpoint lint -f docs/unbudgeted.yaml; test $$? -eq 1
	@echo; echo 'Serving the same findings at http://127.0.0.1:9762/ until Ctrl-C.'
	bin/holdpoint serve -f examples --web.listen-address=127.0.0.1:9762

unit: ## Run every test that needs only Go
	go test $$(go list ./... | grep -v /holdpoint/test/) ./test/captures/... ./test/release/... ./test/bench/... ./test/cluster/...
	go test -count=1 -run '^TestGoOnly' ./test/e2e ./test/mixin
	go test -C test/tools ./release

test: tools ## Run every test, with the race detector
	go test -race -count=1 -parallel=$(PARALLEL) -timeout=30m ./...
	go test -C test/tools ./release

test-clients: tools ## Upgrade real databases under every drainer, with their clients as the judge
	go test -count=1 -v -timeout=30m -run ClientsOfRealDatabases ./test/e2e -every-drainer

test-cluster: ## Try the chart on a spare cluster, whose nodes it drains; CONTRIBUTING.md has the variables
	hack/tools.sh kubernetes helm
	go run ./test/cluster -kubeconfig '$(TEST_KUBECONFIG)' -drain-nodes-of '$(DRAIN_NODES_OF)' \
		-image '$(TEST_IMAGE)' -previous-image '$(PREVIOUS_IMAGE)' -audit-log '$(AUDIT_LOG)'

lint: ## Run go vet and golangci-lint on both modules
	hack/tools.sh golangci-lint
	for module in . test/tools; do \
		(cd $$module && go vet ./... && $(WITH_TOOLS) golangci-lint run) || exit; \
	done

generate: ## Rewrite the generated files
	hack/tools.sh helm
	$(WITH_TOOLS) go generate ./...

tools: ## Install the programs that the tests need
	hack/tools.sh

lab: tools build ## Run a control plane, a sick workload and Holdpoint until Ctrl-C
	go build -o bin/lab ./test/cmd/lab
	HOLDPOINT_BINARY='$(CURDIR)/bin/holdpoint' bin/lab

bench: tools ## Measure time and memory on a large fleet
	go run ./test/bench

bench-evaluate: ## Measure only generated clusters, healthy and sick; starts no control plane
	go run ./test/bench -live=false

dist: release-tool ## Write the archives for PLATFORMS, the chart, a krew manifest and checksums to dist/
	hack/tools.sh helm
	$(WITH_TOOLS) helm package deploy/chart --destination '$(DIST)' --version '$(VERSION:v%=%)' --app-version '$(VERSION:v%=%)'
	$(RELEASE) -platforms '$(PLATFORMS)' -download-url '$(DOWNLOAD_URL)'

image: release-tool ## Write an image named IMAGE for each Linux platform to dist/; needs only Go
	$(RELEASE) -platforms '$(filter linux/%,$(PLATFORMS))' -image '$(IMAGE)'

release-tool:
	go build -C test/tools -o '$(HOLDPOINT_CACHE)/bin/holdpoint-release' ./release

clean: ## Remove what the build wrote
	rm -rf bin dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
