# From the top of the repository: docker build -f deploy/Dockerfile -t waybill:0.3.0 .
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
# The prepare script would compile, and the source is not here yet.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY proto proto
COPY envoy envoy
# For a command in a running container, such as waybill block.
RUN chmod +x dist/cli/main.js && mkdir bin && ln -s ../dist/cli/main.js bin/waybill
ENV PATH=/app/bin:$PATH
ENV NODE_ENV=production WAYBILL_LISTEN=0.0.0.0:9002 WAYBILL_ADMIN=0.0.0.0:9090
# Node 24 would let each thread's young generation grow four times as large.
ENV NODE_OPTIONS=--max-semi-space-size=16
# The C library would give each thread a pool of its own, and keep what a reload of a large config left in each.
ENV MALLOC_ARENA_MAX=2
# By number, so that Kubernetes can check runAsNonRoot.
USER 1000:1000
EXPOSE 9002 9090
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["serve"]
