ARG BUILD_IMAGE=node:24-trixie-slim
ARG RUNTIME_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot

# The bundle is plain JavaScript, so one build serves every target platform.
FROM --platform=$BUILDPLATFORM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/build.mjs scripts/
COPY schemas schemas
COPY src src
RUN node scripts/build.mjs

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="cmp-guard" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY package.json LICENSE /app/
COPY --from=build /src/dist /app/dist
# Distroless keeps node in /nodejs/bin; other bases have it in /usr/local/bin.
ENV PATH=/nodejs/bin:/usr/local/bin:/usr/bin:/bin \
    CMP_GUARD_HOST=::
USER 65532:65532
EXPOSE 8443
# Little of a review outlives it, so a heap that grows as fast as V8 would let it only takes memory.
# With much less growth, reading an image would cause several full collections a second.
# Maglev, the middle tier of the compiler, takes about 15 MiB and makes a review hardly faster.
ENTRYPOINT ["node", "--max-semi-space-size=8", "--heap-growing-percent=60", "--no-maglev", "/app/dist/cmp-guard.js"]
CMD ["--help"]
