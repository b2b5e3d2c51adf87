# The programs and schemas of `make deploy-test`.
deploy_tools := .tools/deploy/bin/helm .tools/promtool/usr/bin/promtool .tools/kubernetes

.tools/deploy/bin/helm: test/deploy/tools.mk
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/deploy --channel conda-forge \
	  kubernetes-helm=4.2.0 docker-compose=5.5.1 nodejs=24.16.0
	@touch $@

# conda-forge's Prometheus has no promtool, so Debian 12's package is unpacked, not installed.
.tools/promtool/usr/bin/promtool:
	mkdir -p .tools/promtool && apt-get update -qq
	cd .tools/promtool && apt-get download -qq 'prometheus=2.42.0*' && dpkg-deb --extract prometheus_*.deb .

.tools/kubernetes: test/deploy/tools.mk
	PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-deps --no-compile --upgrade --target $@ \
	  kubernetes-validate==1.37.0
	@touch $@
