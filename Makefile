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
RELEASE := $(VERSION:v%=%)
RELEASE_LDFLAGS := -s -w $(LDFLAGS)
COMMIT_TIME = $(or $(shell git log -1 --format=%cI 2>/dev/null),1980-01-01T00:00:00Z)
COMMIT_EPOCH = $(or $(shell git log -1 --format=%ct 2>/dev/null),315532800)
# It covers this version's files, whichever target wrote them.
WRITE_CHECKSUMS = cd '$(DIST)' && sha256sum holdpoint[-_]$(RELEASE)[._]* >checksums.txt

.PHONY: build demo unit test test-clients test-cluster lint generate tools lab bench bench-evaluate dist image clean help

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

test: tools ## Run every test, with the race detector
	go test -race -count=1 -parallel=$(PARALLEL) -timeout=30m ./...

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

# GoReleaser takes no variable for its targets, so they are written into its configuration.
dist: ## Write the archives for PLATFORMS, the chart, a krew manifest and checksums to dist/
	hack/tools.sh helm goreleaser
	$(WITH_TOOLS) helm package deploy/chart --destination '$(DIST)' --version '$(RELEASE)' --app-version '$(RELEASE)'
	sed 's/targets: \[\]/targets: [$(subst /,_,$(PLATFORMS:=,))]/' .goreleaser.yaml | \
		RELEASE_VERSION='$(RELEASE)' RELEASE_LDFLAGS='$(RELEASE_LDFLAGS)' DOWNLOAD_URL='$(DOWNLOAD_URL:/=)' \
		COMMIT_TIME=$(COMMIT_TIME) COMMIT_EPOCH=$(COMMIT_EPOCH) $(WITH_TOOLS) goreleaser release --config - --snapshot --clean
	cp bin/goreleaser/holdpoint_$(RELEASE)_* bin/goreleaser/krew/holdpoint.yaml '$(DIST)'
	$(WRITE_CHECKSUMS)

image: ## Write an image named IMAGE for each Linux platform to dist/; needs no container daemon
	go build -C test/tools -o '$(CURDIR)/bin/image' ./image
	mkdir -p '$(DIST)'
	for arch in $(or $(patsubst linux/%,%,$(filter linux/%,$(PLATFORMS))),$(error PLATFORMS has none for Linux)); do \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build -trimpath -ldflags '$(RELEASE_LDFLAGS)' -o bin/linux_$$arch/holdpoint ./cmd/exporter && \
		bin/image -program bin/linux_$$arch/holdpoint -arch $$arch -repository '$(IMAGE)' -version '$(RELEASE)' \
			-revision '$(REVISION)' -time $(COMMIT_TIME) -out '$(DIST)'/holdpoint_$(RELEASE)_linux_$$arch.image.tar || exit; \
	done
	$(WRITE_CHECKSUMS)

clean: ## Remove what the build wrote
	rm -rf bin dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
