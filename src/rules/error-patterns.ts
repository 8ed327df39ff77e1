// Run-time texts that several rules share. `ErrorPatterns` in rule.ts says how they are matched.

// Argo CD v2.12.3 and v3.5.1, util/app/discovery/discovery.go.
export const NAMED_PLUGIN_NOT_FOUND = /(?:couldn't|could not) find cmp-server plugin with name/;
export const NO_PLUGIN_MATCHES = /(?:couldn't|could not) find (?:cmp-server )?plugin supporting/;
export const LEGACY_PLUGIN_NOT_FOUND = /config management plugin (?:with name (\S+) is )?not supported/;
export const PLUGIN_NOT_FOUND = [NAMED_PLUGIN_NOT_FOUND, NO_PLUGIN_MATCHES];

/** The repo-server's Service has no ready Pod, as when one of its sidecars does not start. */
export const REPO_SERVER_UNREACHABLE =
  /dial tcp (\S+):8081: (?:connect: (?:connection refused|no route to host|operation not permitted)|i\/o timeout)/;

/** What an Application shows when its sidecar does not start. */
export const SIDECAR_DOWN = [...PLUGIN_NOT_FOUND, REPO_SERVER_UNREACHABLE];

// Argo CD v3.5.1, cmpserver/plugin/plugin.go (runCommand) and controller/appcontroller.go (autoSync).
export const NOTHING_RENDERED =
  /plugin command returned zero output|auto-sync will wipe out all resources|\b(?:has|gave|gives|shows|with) no (?:resources|objects|manifests)\b/;

/** A placeholder of argocd-vault-plugin or envsubst where a value should be. */
export const UNFILLED_PLACEHOLDER = /<path:|holds the placeholder/;

export const EXEC_FORMAT = /(?<written>[^\s:"']+)["']?: (?:cannot execute binary file|exec format error)/;

/** A shell was given a binary that the kernel refused, and read it as a script. The path is not that of a shell. */
export const BINARY_READ_AS_SCRIPT =
  /(?<written>\/[^\s:]*(?:[^\s:h]|[^\s:s]h)): (?:line )?1: (?:\S*ELF|syntax error: (?:"\(" unexpected|unexpected "\("))/;

export const EXEC_DENIED = /(?:fork\/exec|exec:?) "?(?<name>[^\s:"]+)"?(?::| failed:) permission denied/;

export const SECRET_FORBIDDEN = /secrets? "(?<written>[^"]+)" is forbidden/;

export const UNKNOWN_AUTHORITY = /certificate signed by unknown authority|unable to get local issuer certificate/;

/** What a command says about a value that is empty. */
export const EMPTY_VALUE = [
  /(?<name>\w+): (?:unbound variable|parameter not set|parameter null or not set)/,
  /release name "": |no name provided|flag needs an argument|name cannot be empty/,
];

/** A tool was started in a directory that is not meant for it. */
export const NOT_ITS_KIND_OF_SOURCE =
  /Chart\.yaml file is missing|unable to find one of 'kustomization|no YAML or JSON files were found|no state file found/;

// argocd-vault-plugin v1.18.1, pkg/config/config.go. The texts are the same for a wrong value and for none.
export const UNSUPPORTED_SETTING = [
  { pattern: /Must provide a supported Vault Type/, name: 'AVP_TYPE' },
  { pattern: /Must provide a supported Authentication Type/, name: 'AVP_AUTH_TYPE' },
];

/** Where Vault's client goes when it has no address. */
export const LOCAL_VAULT_REFUSES = /(?:127\.0\.0\.1|\[::1\]|localhost):8200: (?:connect: )?connection refused/;
