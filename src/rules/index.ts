import { placeholderBypassesPlugin } from './applications/placeholder-bypasses-plugin.ts';
import { pluginNameUnknown } from './applications/plugin-name-unknown.ts';
import { releaseNameInvalid } from './applications/release-name-invalid.ts';
import { sourcePathNamesFile } from './applications/source-path-names-file.ts';
import { sourceTypeConflict } from './applications/source-type-conflict.ts';
import { valuesSchemeNotAllowed } from './applications/values-scheme-not-allowed.ts';
import { bashSyntaxUnderSh } from './commands/bash-syntax-under-sh.ts';
import { buildOptionsNotInherited } from './commands/build-options-not-inherited.ts';
import { chartCredentialsUnreachable } from './commands/chart-credentials-unreachable.ts';
import { commandNeedsShell } from './commands/command-needs-shell.ts';
import { failureSwallowed } from './commands/failure-swallowed.ts';
import { generatePrintsNothing } from './commands/generate-prints-nothing.ts';
import { helmArgumentsInvalid } from './commands/helm-arguments-invalid.ts';
import { helmCommandUnusable } from './commands/helm-command-unusable.ts';
import { helmCommandUnused } from './commands/helm-command-unused.ts';
import { helmHomeNotWritable } from './commands/helm-home-not-writable.ts';
import { kustomizeArgumentsInvalid } from './commands/kustomize-arguments-invalid.ts';
import { outputNotManifests } from './commands/output-not-manifests.ts';
import { parametersNotJson } from './commands/parameters-not-json.ts';
import { pipeHidesFailure } from './commands/pipe-hides-failure.ts';
import { scriptAlwaysFails } from './commands/script-always-fails.ts';
import { scriptEndsWithTest } from './commands/script-ends-with-test.ts';
import { scriptLinesJoined } from './commands/script-lines-joined.ts';
import { shellScriptSplit } from './commands/shell-script-split.ts';
import { shellSyntaxError } from './commands/shell-syntax-error.ts';
import { utilityArgumentsInvalid } from './commands/utility-arguments-invalid.ts';
import { pluginAppliedAsResource } from './definition/plugin-applied-as-resource.ts';
import { pluginDocumentIgnored } from './definition/plugin-document-ignored.ts';
import { pluginFieldIgnored } from './definition/plugin-field-ignored.ts';
import { pluginLeftInArgocdCm } from './definition/plugin-left-in-argocd-cm.ts';
import { pluginNotServed } from './definition/plugin-not-served.ts';
import { pluginUnloadable } from './definition/plugin-unloadable.ts';
import { sidecarNotBuilt } from './definition/sidecar-not-built.ts';
import { sidecarRequestInvalid } from './definition/sidecar-request-invalid.ts';
import { discoveryMatchesEverything } from './discovery/discovery-matches-everything.ts';
import { discoveryNeverMatches } from './discovery/discovery-never-matches.ts';
import { discoveryRuleShadowed } from './discovery/discovery-rule-shadowed.ts';
import { adminPasswordMismatch } from './install/admin-password-mismatch.ts';
import { adminPasswordRace } from './install/admin-password-race.ts';
import { pluginInUseRemoved } from './install/plugin-in-use-removed.ts';
import { podRunsStalePlugin } from './install/pod-runs-stale-plugin.ts';
import { serverCannotCreateEvents } from './install/server-cannot-create-events.ts';
import type { Rule } from './rule.ts';
import { downloadNotUnpacked } from './tools/download-not-unpacked.ts';
import { downloadUnchecked } from './tools/download-unchecked.ts';
import { downloadWrongArchitecture } from './tools/download-wrong-architecture.ts';
import { fileNotFound } from './tools/file-not-found.ts';
import { fileUnreadable } from './tools/file-unreadable.ts';
import { gpgHomeNotWritable } from './tools/gpg-home-not-writable.ts';
import { homeNotWritable } from './tools/home-not-writable.ts';
import { imageLacksCaBundle } from './tools/image-lacks-ca-bundle.ts';
import { initNotRepeatable } from './tools/init-not-repeatable.ts';
import { mountedFileMissing } from './tools/mounted-file-missing.ts';
import { pathNotWritable } from './tools/path-not-writable.ts';
import { programLoaderMissing } from './tools/program-loader-missing.ts';
import { programNeedsMusl } from './tools/program-needs-musl.ts';
import { programNotExecutable } from './tools/program-not-executable.ts';
import { programNotFound } from './tools/program-not-found.ts';
import { programWrongArchitecture } from './tools/program-wrong-architecture.ts';
import { repositoryScriptNotExecutable } from './tools/repository-script-not-executable.ts';
import { versionVariableUnused } from './tools/version-variable-unused.ts';
import { variableKeyMissing } from './variables/variable-key-missing.ts';
import { variableNeverSet } from './variables/variable-never-set.ts';
import { variableNotProvided } from './variables/variable-not-provided.ts';
import { variableOnOtherContainer } from './variables/variable-on-other-container.ts';
import { variablePrefixMismatch } from './variables/variable-prefix-mismatch.ts';
import { variableReferenceEmpty } from './variables/variable-reference-empty.ts';
import { variableUnquoted } from './variables/variable-unquoted.ts';
import { avpArgumentsInvalid } from './vault/avp-arguments-invalid.ts';
import { avpFileMissing } from './vault/avp-file-missing.ts';
import { avpInputIgnored } from './vault/avp-input-ignored.ts';
import { avpLogsSecrets } from './vault/avp-logs-secrets.ts';
import { avpSecretForbidden } from './vault/avp-secret-forbidden.ts';
import { avpSecretMissing } from './vault/avp-secret-missing.ts';
import { avpSettingIgnored } from './vault/avp-setting-ignored.ts';
import { avpSettingInvalid } from './vault/avp-setting-invalid.ts';
import { avpSettingMissing } from './vault/avp-setting-missing.ts';
import { roleReadsEverySecret } from './vault/role-reads-every-secret.ts';
import { roleResourceMisspelt } from './vault/role-resource-misspelt.ts';
import { tokenMissing } from './vault/token-missing.ts';
import { vaultAddressUnusable } from './vault/vault-address-unusable.ts';
import { vaultMountPathInvalid } from './vault/vault-mount-path-invalid.ts';
import { claimLacksFsGroup } from './wiring/claim-lacks-fsgroup.ts';
import { execTimeoutIgnored } from './wiring/exec-timeout-ignored.ts';
import { gitCredentialsUnreachable } from './wiring/git-credentials-unreachable.ts';
import { imageWrongArchitecture } from './wiring/image-wrong-architecture.ts';
import { mountImpossible } from './wiring/mount-impossible.ts';
import { neighbourAbsent } from './wiring/neighbour-absent.ts';
import { pluginFileMissing } from './wiring/plugin-file-missing.ts';
import { rootImageRefused } from './wiring/root-image-refused.ts';
import { serverBinaryMissing } from './wiring/server-binary-missing.ts';
import { serverCommandInvalid } from './wiring/server-command-invalid.ts';
import { serverTooOld } from './wiring/server-too-old.ts';
import { sidecarMisplaced } from './wiring/sidecar-misplaced.ts';
import { socketNameCollision } from './wiring/socket-name-collision.ts';
import { socketNameInvalid } from './wiring/socket-name-invalid.ts';
import { socketNotShared } from './wiring/socket-not-shared.ts';
import { socketUserMismatch } from './wiring/socket-user-mismatch.ts';
import { tmpShared } from './wiring/tmp-shared.ts';
import { volumeDuplicated } from './wiring/volume-duplicated.ts';
import { volumeKeyMissing } from './wiring/volume-key-missing.ts';
import { volumeUndeclared } from './wiring/volume-undeclared.ts';
import { workdirNotWritable } from './wiring/workdir-not-writable.ts';

/** All rules, grouped by the headings of the rule reference. */
export const RULE_GROUPS: Readonly<Record<string, readonly Rule[]>> = {
  'Plugin definitions': [
    pluginAppliedAsResource,
    pluginDocumentIgnored,
    pluginFieldIgnored,
    pluginLeftInArgocdCm,
    pluginNotServed,
    pluginUnloadable,
    sidecarNotBuilt,
    sidecarRequestInvalid,
  ],
  'Volumes and the plugin server': [
    execTimeoutIgnored,
    gitCredentialsUnreachable,
    claimLacksFsGroup,
    neighbourAbsent,
    pluginFileMissing,
    rootImageRefused,
    imageWrongArchitecture,
    serverBinaryMissing,
    serverCommandInvalid,
    serverTooOld,
    sidecarMisplaced,
    socketNameCollision,
    socketNameInvalid,
    socketNotShared,
    socketUserMismatch,
    tmpShared,
    volumeKeyMissing,
    mountImpossible,
    volumeDuplicated,
    volumeUndeclared,
    workdirNotWritable,
  ],
  'Tools and files': [
    downloadNotUnpacked,
    downloadUnchecked,
    downloadWrongArchitecture,
    fileNotFound,
    fileUnreadable,
    gpgHomeNotWritable,
    imageLacksCaBundle,
    initNotRepeatable,
    mountedFileMissing,
    pathNotWritable,
    programLoaderMissing,
    programNeedsMusl,
    programWrongArchitecture,
    homeNotWritable,
    programNotExecutable,
    programNotFound,
    repositoryScriptNotExecutable,
    versionVariableUnused,
  ],
  'Commands and their output': [
    bashSyntaxUnderSh,
    buildOptionsNotInherited,
    chartCredentialsUnreachable,
    commandNeedsShell,
    failureSwallowed,
    scriptEndsWithTest,
    generatePrintsNothing,
    helmArgumentsInvalid,
    helmCommandUnusable,
    helmCommandUnused,
    helmHomeNotWritable,
    kustomizeArgumentsInvalid,
    outputNotManifests,
    parametersNotJson,
    pipeHidesFailure,
    scriptLinesJoined,
    shellScriptSplit,
    shellSyntaxError,
    scriptAlwaysFails,
    utilityArgumentsInvalid,
  ],
  Discovery: [discoveryMatchesEverything, discoveryNeverMatches, discoveryRuleShadowed],
  'Variables and parameters': [
    variableKeyMissing,
    variableNeverSet,
    variableNotProvided,
    variableOnOtherContainer,
    variablePrefixMismatch,
    variableReferenceEmpty,
    variableUnquoted,
  ],
  'argocd-vault-plugin, the token and RBAC': [
    avpArgumentsInvalid,
    avpFileMissing,
    avpInputIgnored,
    avpLogsSecrets,
    avpSecretForbidden,
    avpSecretMissing,
    avpSettingIgnored,
    avpSettingInvalid,
    avpSettingMissing,
    roleReadsEverySecret,
    roleResourceMisspelt,
    tokenMissing,
    vaultAddressUnusable,
    vaultMountPathInvalid,
  ],
  Applications: [
    placeholderBypassesPlugin,
    pluginNameUnknown,
    releaseNameInvalid,
    sourcePathNamesFile,
    sourceTypeConflict,
    valuesSchemeNotAllowed,
  ],
  'The installation': [
    adminPasswordMismatch,
    adminPasswordRace,
    pluginInUseRemoved,
    podRunsStalePlugin,
    serverCannotCreateEvents,
  ],
};

export const RULES: readonly Rule[] = Object.values(RULE_GROUPS).flat();
