image:
  # Required. No image is published: build the Dockerfile and push it to a registry of your own.
  repository: ''
  # Defaults to the chart's appVersion.
  tag: ''
  # sha256:..., which takes the place of the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# enforce, or warn: deny nothing, make no new repair, and warn of what would have been done.
mode: enforce

# The namespaces that Argo CD runs in. They must exist. Nothing outside them is reviewed or read.
argocdNamespaces: [argocd]
# Further namespaces that hold tenants' Applications. Only Applications and ApplicationSets are reviewed or read there.
applicationNamespaces: []
# Let a warning name those Applications to someone who may list them. This grants the right to ask who may. Without
# it they are only counted.
nameTenantApplications: false

mutation:
  # Make repairs. Those already made are kept up to date either way.
  enabled: true
  # Let a repair mount the service account token in a sidecar that needs it.
  token: true

# Audit Argo CD's namespaces continuously, and report through Events and a gauge. See docs/controller.md.
controller:
  enabled: false
  # Time between audits when nothing that is watched changes. A deleted Secret is seen only by these.
  auditInterval: 5m
  # With the controller on, this takes the place of resources.requests.memory, unless you have changed that.
  memoryRequest: 256Mi

# Build the sidecars that plugins ask for with spec.x-sidecar, and keep them current. This turns the controller on, and
# lets it patch workloads and Applications. Whoever can write a ConfigMap in argocdNamespaces can then run a container
# beside the repo-server: see docs/security.md.
sidecars:
  enabled: false

# Read the Secrets that plugins take their settings from. This grants `get` on every Secret in argocdNamespaces.
readSecrets: false

# Read the images of sidecars and init containers from their registries. See docs/images.md.
images:
  # The only hosts that the webhook may contact, token services and blob storage included. Empty reads no image.
  registries: []
  # A kubernetes.io/dockerconfigjson Secret in the release's namespace.
  pullSecret: ''
  # A further certificate authority to trust, as PEM.
  ca: ''
  # The URL to read in place of a registry, by host or '*'. Its host must be in `registries`.
  mirrors: {}
  # HTTPS_PROXY and NO_PROXY. The API server is always reached directly.
  proxy: ''
  noProxy: []

# The config file: `rules` changes severities, and `images` declares what private images hold.
config: {}

# What happens to plugin ConfigMaps and repo-servers when no replica answers: Ignore admits them, Fail refuses them.
# Pods, and all that is never denied, are admitted either way.
failurePolicy: Ignore
timeoutSeconds: 5
# For both webhook configurations. This one stops AKS from rewriting their namespaceSelector, which it does to keep
# webhooks out of its own namespaces. Ours select only the namespaces above.
webhookAnnotations:
  admissions.enforcer/disabled: 'true'

tls:
  # self: the replicas make and renew their own. cert-manager: it issues them. secret: you supply them.
  source: self
  # For self and cert-manager. Both are renewed when a third of the time is left.
  lifetime: 2160h
  caLifetime: 43800h
  # Time between checks of the certificate and the caBundle.
  checkInterval: 10s
  # For cert-manager: an issuer of yours that fills in ca.crt. By default the chart makes a self-signed one.
  issuerRef: {}
  # For secret: a Secret in the release's namespace with tls.crt, tls.key and ca.crt.
  existingSecret: ''

# Review only for callers with a client certificate. The API server must be configured to send one.
clientAuth:
  # The authority, as PEM.
  ca: ''
  # The common names to accept. Empty accepts any.
  names: []

replicas: 2
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
# By default the replicas spread over nodes and zones where they can.
topologySpreadConstraints: []
# How long a replica goes on serving after SIGTERM, while the Service stops sending to it.
shutdownDelay: 5s
# info logs every decision; warn only denials, exceptions and faults.
logLevel: info

# Measured: see docs/performance.md. A CPU limit would only add latency.
resources:
  requests:
    cpu: 20m
    memory: 128Mi
  limits:
    memory: 512Mi

ports:
  webhook: 8443
  metrics: 8080
service:
  port: 443
  metricsPort: 8080

podAnnotations: {}
podLabels: {}
# On OpenShift, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers. Each empty list allows any peer, on that port only.
  webhookFrom: []
  metricsFrom: []
  apiServerTo: []
  apiServerPorts: [443, 6443]
  # Some clusters give Pods the API server by name. OpenShift's DNS listens on 5353. With no port, DNS is not allowed.
  dnsTo: []
  dnsPorts: [53, 5353]
  # Used with images.registries. Name the proxy's port here if there is one.
  registriesTo: []
  registryPorts: [443]

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
