// The causes that no manifest shows.

import { NOT_ITS_KIND_OF_SOURCE, REPO_SERVER_UNREACHABLE, UNFILLED_PLACEHOLDER } from '../rules/error-patterns.ts';
import type { ErrorPatterns } from '../rules/rule.ts';
import type { Owner } from './suspect.ts';

export interface RuntimeCause extends Pick<ErrorPatterns, 'usual' | 'possible'> {
  owner: Owner;
  message: string;
  fix: string;
}

/** This explains why an error stays, and never why it came. Argo CD v3.5.1, reposerver/repository/repository.go. */
export const CACHED_ERROR = {
  pattern: /Manifest generation error \(cached\)/i,
  owner: 'application',
  message: 'The error is cached, so it stays for a while after its cause is mended.',
  fix: 'After the fix, run "argocd app get APP --hard-refresh".',
} as const;

// The texts of argocd-vault-plugin are from v1.18.1, cmd/generate.go, pkg/backends and pkg/kube/template.go.
const SECRET_STORES: readonly RuntimeCause[] = [
  {
    usual: [
      /\/login(\S*) Code: [45]\d\d/,
      /invalid role (?:name|ID|or secret ID)|invalid secret id|(?:service account name|namespace) not authorized/,
    ],
    owner: 'platform',
    message: 'Vault refuses the login.',
    fix: "Check the role and the mount path in Vault, that the role is bound to the repo-server's ServiceAccount and namespace, and that its credentials have not expired.",
  },
  {
    usual: [/URL: GET (\S+) Code: 403/],
    possible: [/Code: 403\. Errors/],
    owner: 'platform',
    message: "Vault denies the read: the token's policy does not cover that path, or the token has expired.",
    fix: 'Give the policy read on the path, which has /data/ after the mount in KV version 2. Check VAULT_NAMESPACE too.',
  },
  {
    usual: [
      /Could not find secrets? (?:at path )?|no secrets could be found with the given path|did you forget to include \/data\//,
      /Could not get data from Vault|is this version of the secret deleted|Invalid path for a versioned K\/V/,
      /Secrets Manager can't find the specified secret|SecretNotFound|Secret \[(\S+)\] not found/,
      /missing Vault value for placeholder/,
    ],
    possible: [/could not replace all placeholders/],
    owner: 'application',
    message: 'The secret store holds nothing at that path, or under that key.',
    fix: 'Correct the placeholder or the avp.kubernetes.io/path annotation, or create the secret. In KV version 2 the path has /data/ after the mount; for version 1 set AVP_KV_VERSION.',
  },
  {
    usual: [
      /AccessDenied(?:Exception)?\b(.{0,300}?)is not authorized to perform|is not authorized to perform/,
      /Permission '?[\w.]+'? denied (?:on|for) resource|does not have secrets \w+ permission|ForbiddenByRbac/,
    ],
    possible: [/AccessDenied/],
    owner: 'platform',
    message: 'The cloud provider denies this identity access to the secret or key.',
    fix: 'Compare the account, region and name of the resource in the error with those that you meant, and then give the role in the error a policy for it.',
  },
  {
    usual: [
      /WebIdentityErr|NoCredentialProviders|InvalidIdentityToken|ExpiredToken|failed to (?:retrieve|refresh cached) credentials|no EC2 IMDS role found/,
      /could not find default credentials|(?:DefaultAzure|ManagedIdentity)Credential|AADSTS\d+/,
    ],
    owner: 'platform',
    message: 'The sidecar gets no cloud credentials: the provider refuses its role, or it has none.',
    fix: "Check the role's annotation on the repo-server's ServiceAccount and its trust policy, and restart the Pod so that it gets the token.",
  },
  {
    usual: [/Failed to get the data key|Error getting data key|no identity matched any of the recipients/],
    owner: 'platform',
    message: 'sops has no key that decrypts the file.',
    fix: "Mount the private key in the container that renders, and name it in SOPS_AGE_KEY_FILE or import it into GNUPGHOME. Check that it is among the file's recipients.",
  },
];

const TOOLS: readonly RuntimeCause[] = [
  {
    usual: [/no repository definition for|no cached repo(?:sitory for| found)|Error: repo (\S+) not found/],
    owner: 'platform',
    message: "Helm does not know the chart's repository. A sidecar has none of those that Argo CD knows.",
    fix: 'Run "helm repo add" for each dependency in init, with the same writable HELM_CONFIG_HOME and HELM_CACHE_HOME as the command that fails.',
  },
  {
    usual: [/found in Chart\.yaml, but missing in charts/],
    owner: 'platform',
    message: "The chart's dependencies were not downloaded.",
    fix: 'Run "helm dependency build" in init, and let its failure fail the command.',
  },
  {
    usual: [
      /unknown command "(\S+)" for "helm"|no plugin command is applicable|getter "(\S+)" not found|could not find protocol handler for/,
    ],
    possible: [/plugin "(\S+)" exited with error/],
    owner: 'platform',
    message: 'Helm does not load one of its plugins, or that release of the plugin does not work with this Helm.',
    fix: 'Run "helm plugin list" and "helm env" in the container. Check that HELM_PLUGINS or HELM_DATA_HOME leads to the plugin, and that its release supports this Helm; Helm 4 changed the format.',
  },
  {
    usual: [/unable to find plugin root|expected file with Go object code|unable to find root -/],
    possible: [/failure in plugin configured via|plugin was built with a different version/],
    owner: 'platform',
    message: 'Kustomize cannot find or run one of its own plugins, such as KSOPS.',
    fix: 'Check that the plugin is on the PATH or under $XDG_CONFIG_HOME/kustomize/plugin, and that it has its keys. Run "kustomize build" in the container for its full output.',
  },
  {
    possible: [/unknown (?:shorthand )?flag: |flag provided but not defined/],
    owner: 'platform',
    message: 'The installed release of a program does not have a flag that it is given.',
    fix: 'Compare the command with the --help of the program in that container.',
  },
  {
    usual: [/requires helm V\d but got/],
    owner: 'platform',
    message: 'Kustomize does not accept the version that "helm version" prints. A wrapper may print its own.',
    fix: 'Run "helm version --short" in the container. Point --helm-command to the real Helm, or upgrade the wrapper or Kustomize.',
  },
];

const SOURCES: readonly RuntimeCause[] = [
  {
    usual: [
      /(?:execution|parse) error at \(|YAML parse error on|template: (\S+) executing|values don't meet the specifications/,
      NOT_ITS_KIND_OF_SOURCE,
      /app path does not exist|could not read YAML\/JSON files/,
    ],
    possible: [/accumulating resources|chart (\S+ )?(version \S+ )?not found in/],
    owner: 'application',
    message: "The Application's own files do not render, or are not at its path.",
    fix: 'Run the same command in a checkout, at the path and revision of the Application. If this plugin should not render it, narrow its discover rule.',
  },
  {
    usual: [/(?:open|stat|lstat) (?:\.\.\/|[\w.-]+[\w/.-]*\.\w+)(\S*): no such file or directory/],
    owner: 'application',
    message:
      'A file is not where the command looks. The path is relative to the copy of the source that the plugin works in.',
    fix: 'Check the path and the revision. A file above the directory of the source is missing if the plugin, or manifest-generate-paths, copies only that directory.',
  },
  {
    usual: [
      /Permission denied \(publickey|Host key verification failed|authentication (?:required|failed for)|repository not found|knownhosts: key/,
    ],
    owner: 'platform',
    message: 'The Git server refuses the login, or its host key is not known.',
    fix: "Check the repository's credentials and argocd-ssh-known-hosts-cm. A plugin that calls git needs provideGitCreds, or credentials of its own.",
  },
  {
    usual: [/(?:is|are) not permitted in project/],
    owner: 'platform',
    message: "The Application's project does not allow that repository, destination or kind.",
    fix: 'Add it to the AppProject, or use one that the project allows.',
  },
  {
    possible: [/error running find command/],
    owner: 'platform',
    message: 'A discover command failed. Argo CD logs that as an error, and takes it for no match.',
    fix: 'If the plugin should match, run the command in the directory of the source. If not, let it exit with 0 and print nothing.',
  },
  {
    usual: [/No user exists for uid/],
    owner: 'platform',
    message: "The container's user is not in /etc/passwd, which ssh needs. OpenShift assigns such users.",
    fix: 'Start the container through uid_entrypoint.sh or nss_wrapper, or fetch over HTTPS.',
  },
];

const POD: readonly RuntimeCause[] = [
  {
    usual: [/DeadlineExceeded|failed timeout after/],
    possible: [/context deadline exceeded(?:$|[^ ]| [^(])|signal: (?:killed|terminated)/],
    owner: 'platform',
    message: 'The render takes longer than its caller waits, which is 60 seconds by default.',
    fix: "Time the command in the sidecar's log. Make it faster, or raise controller.repo.server.timeout.seconds and server.repo.server.timeout.seconds in argocd-cmd-params-cm.",
  },
  {
    usual: [
      /OOMKilled|exit (?:status|code):? 137|failed signal: killed|error reading from server: EOF|transport is closing/,
    ],
    possible: [/\.sock: connect: connection refused/],
    owner: 'platform',
    message: 'The sidecar or its command was killed, most often for lack of memory.',
    fix: 'Look for OOMKilled and restarts in "kubectl describe pod". Raise the memory limit of the sidecar, or lower reposerver.parallelism.limit.',
  },
  {
    usual: [
      /error sending (?:tgz )?file to cmp-server|error sending generate manifest metadata|client stream context error/,
    ],
    owner: 'platform',
    message: 'The request ended while the repository was still being copied to the sidecar.',
    fix: "Look in the sidecar's log for a restart. For a large repository, leave out .git with reposerver.plugin.tar.exclusions, name the plugin so that no other gets a copy, or raise the timeouts.",
  },
  {
    usual: [/(?:Liveness|Readiness) probe failed/],
    owner: 'platform',
    message:
      'A container answers its probe too late, or not at all, so the kubelet restarts it or takes the Pod out of service.',
    fix: 'Give the repo-server more CPU, or raise timeoutSeconds of the probe.',
  },
  {
    usual: [REPO_SERVER_UNREACHABLE],
    owner: 'platform',
    message: 'No repo-server answers. One sidecar that does not start keeps the whole Pod from being ready.',
    fix: 'Run "cmp-guard why APP" with the right to read its Pods, or "kubectl describe pod" on the repo-server.',
  },
  {
    usual: [/Cannot install (\S+): (?:the download|its definition)/],
    owner: 'platform',
    message: 'A generated sidecar could not download or verify one of its tools, so the new Pod does not start.',
    fix: 'Correct the url, sha256 or path of that tool in spec.x-sidecar.tools, and check that the Pod can reach the host.',
  },
  {
    usual: [/ImagePullBackOff|ErrImagePull|Failed to pull image/],
    owner: 'platform',
    message: 'The node cannot pull an image of the Pod.',
    fix: 'Check the name and tag of the image, and the imagePullSecrets of the Pod.',
  },
  {
    usual: [/FailedScheduling|\d+ nodes are available/],
    owner: 'platform',
    message: 'No node can take the Pod.',
    fix: 'Lower the requests of its containers, or change its node selector and tolerations.',
  },
  {
    usual: [/no space left on device|low on resource: ephemeral-storage|exceeds the limit "\w+"/],
    owner: 'platform',
    message: 'A volume of the Pod is full. Each request copies the repository into the sidecar.',
    fix: 'Give /tmp more room, or leave files out with reposerver.plugin.tar.exclusions.',
  },
  {
    usual: [/(?:cannot|can't) create (\S+): (?:nonexistent directory|Directory nonexistent)/],
    owner: 'platform',
    message: 'A script writes into a directory that its container does not have.',
    fix: 'Write into the shared volume, as only that reaches the other containers, and mount the file from there.',
  },
  {
    possible: [
      /dial tcp(\S* \S*) (?:i\/o timeout|connect: (?:connection refused|connection timed out|no route to host|network is unreachable))/,
      /no such host|Could not resolve host|TLS handshake timeout|server misbehaving/,
    ],
    owner: 'platform',
    message: 'The Pod cannot reach a server.',
    fix: 'Check the address in the error, and the NetworkPolicies and proxy variables of the repo-server. A sidecar needs proxy variables of its own.',
  },
  {
    usual: [UNFILLED_PLACEHOLDER],
    owner: 'application',
    message:
      'A placeholder was applied as it stands, because no plugin filled it. When discovery finds none, Argo CD silently renders the source itself.',
    fix: 'Name the plugin in spec.source.plugin.name, so that its absence is an error, and remove any helm, kustomize or directory block.',
  },
];

export const RUNTIME_CAUSES: readonly RuntimeCause[] = [...SECRET_STORES, ...TOOLS, ...SOURCES, ...POD];
