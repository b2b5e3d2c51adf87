# The programs of `make cluster-test`.
export CLUSTER_BIN := $(CURDIR)/.tools/cluster/bin
envoy_gateway_version := 1.9.1
export ENVOY_GATEWAY := $(CURDIR)/.tools/envoy-gateway-$(envoy_gateway_version)
cluster_tools := $(CLUSTER_BIN)/kube-apiserver $(ENVOY_GATEWAY)/installed

$(CLUSTER_BIN)/kube-apiserver:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/cluster --channel conda-forge \
	  kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4.2.0 etcd bubblewrap

# Without optimisation it builds in about six minutes of CPU. Its module also holds the definitions that it needs.
envoy_gateway_module := github.com/envoyproxy/gateway
$(ENVOY_GATEWAY)/installed:
	GOBIN=$(@D) go install -gcflags='all=-N -l' $(envoy_gateway_module)/cmd/envoy-gateway@v$(envoy_gateway_version)
	cp -R --no-preserve=mode "$$(go env GOMODCACHE)/$(envoy_gateway_module)@v$(envoy_gateway_version)/charts/gateway-helm/charts/crds/crds" $(@D)
	@touch $@
