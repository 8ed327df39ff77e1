import type { Input } from '../model/argocd/application.ts';
import { type Entry, entryOf, keysOf } from '../model/data.ts';
import { isMap } from '../model/fields.ts';
import { fact } from '../model/facts.ts';
import { ABSENT, type Lookup, memoized, present, UNKNOWN_LOOKUP, valueOf } from '../model/lookup.ts';
import { childRef, type KubeObject, namespaceEvidence } from '../model/object.ts';
import { ENV_PREFIX, type Plugin } from '../model/plugin/plugin.ts';
import type { FileLookup } from '../model/pod/file.ts';
import type { Call } from '../model/run/call.ts';
import type { CommandLine } from '../model/run/flags.ts';
import { type Evidence, PROVED } from '../text/evidence.ts';
import { LIMITS } from '../text/limits.ts';
import { isKnown, isPlaceholder, UNKNOWN } from '../text/unknown.ts';
import { valueIn } from '../yaml/parse.ts';
import { AVP, generateLineOf, type SecretName, secretNameOf } from './argocd-vault-plugin.ts';

/** The settings of a `-c` file or a `-s` Secret, by upper-case name. */
type Stored = ReadonlyMap<string, Entry>;

const NONE: Lookup<Stored> = present(new Map());

const secretSettings = memoized((secret: KubeObject): Stored => {
  const entries = keysOf(secret)
    .slice(0, LIMITS.listItems)
    .map((key) => [key.toUpperCase(), entryOf(secret, key)] as const);
  return new Map(entries.flatMap(([name, entry]) => (entry ? [[name, entry] as const] : [])));
});

function fileSettings(path: string, content: Entry): Lookup<Stored> {
  const settings = /\.(?:ya?ml|json)$/.test(path) ? valueIn(content.text) : undefined;
  let pairs: [string, unknown][] | undefined = isMap(settings) ? Object.entries(settings) : undefined;
  if (/\.(?:env|dotenv)$/.test(path) && content.text.length < LIMITS.scriptText) {
    pairs = [...content.text.matchAll(/^(?:export )?(\w+)=["']?([^"'\r\n#]*)/gm)].map(([, name = '', value = '']) => [
      name,
      value.trim(),
    ]);
  }
  const scalar = (value: unknown): string =>
    ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : UNKNOWN;
  return pairs
    ? present(new Map(pairs.map(([name, value]) => [name.toUpperCase(), { ...content, text: scalar(value) }])))
    : UNKNOWN_LOOKUP;
}

/**
 * One `argocd-vault-plugin generate` call and the settings that it will read. An Application can override any of them.
 */
export class VaultUse {
  readonly secretName: SecretName | undefined;
  private readonly settings = new Map<string, Lookup<Entry>>();
  private storedSettings: Lookup<Stored> | undefined;

  constructor(
    readonly call: Call,
    readonly line: CommandLine,
    /** The variables that one Application passes to the plugin. */
    readonly inputs: readonly Input[] = [],
  ) {
    this.secretName = secretNameOf(line);
  }

  /** The Secret named by `-s`. */
  get secret(): Lookup<KubeObject> {
    const { secretName } = this;
    if (!secretName || !/^[a-z\d][a-z\d.-]*$/.test(secretName.name) || !/^[a-z\d-]+$/.test(secretName.namespace))
      return UNKNOWN_LOOKUP;
    return this.call.run.container.pod.reader.get('Secret', secretName.namespace, secretName.name);
  }

  /** The evidence that the Secret that was read is in the namespace where `-s` looks for it. */
  get evidence(): Evidence {
    const secret = this.configFile ? undefined : valueOf(this.secret);
    return secret ? namespaceEvidence(secret) : PROVED;
  }

  get configFile(): FileLookup | undefined {
    const path = this.line.get('--config-path')?.text;
    return path ? this.file(path) : undefined;
  }

  get backend(): string | undefined {
    return this.value('AVP_TYPE')?.trim();
  }

  /** How it logs in to Vault. Other backends ignore the setting. */
  get login(): string | undefined {
    return this.backend === 'vault' ? this.value('AVP_AUTH_TYPE')?.trim() : undefined;
  }

  file(path: string): FileLookup {
    return this.call.filesystem.find(
      this.call.run.container,
      this.call.run.container.absolutePath(this.call.scope.directory, path),
    );
  }

  /** A setting's text, when it is set and known. It may come from a Secret, so never print it. */
  value(name: string): string | undefined {
    const text = valueOf(this.setting(name))?.text;
    return text === undefined || isPlaceholder(text) ? undefined : text;
  }

  setting(name: string): Lookup<Entry> {
    let found = this.settings.get(name);
    if (!found) this.settings.set(name, (found = this.lookUp(name)));
    return found;
  }

  /** The names of the settings from all sources, used to find misspellings. */
  names(): string[] {
    const { env, pod } = this.call.run.container;
    const imported = env.sources.flatMap(({ kind, name, prefix }) => {
      const object = valueOf(pod.relatedObject(kind, name));
      return object
        ? keysOf(object)
            .slice(0, 100)
            .map((key) => prefix + key)
        : [];
    });
    return [
      ...this.inputs.map(({ name }) => name),
      ...env.names(),
      ...imported,
      ...(valueOf(this.stored())?.keys() ?? []),
    ].slice(0, LIMITS.listItems);
  }

  /** Follows the order of precedence in argocd-vault-plugin v1.18.1, pkg/config/config.go. */
  private lookUp(name: string): Lookup<Entry> {
    const input = this.inputs.findLast(({ variable }) => variable === ENV_PREFIX + name);
    // Argo CD expands its own variables in the value (v3.5.1, getPluginParamEnvs in
    // reposerver/repository/repository.go).
    if (input)
      return present({
        text: input.value.includes('$') ? UNKNOWN : input.value,
        secret: false,
        ref: childRef(input.ref, 'value'),
      });
    const override = this.variable(ENV_PREFIX + name);
    if (override.state === 'present') return override;
    const variable = this.variable(name);
    const fromEnvironment = valueOf(variable)?.text === '' ? ABSENT : variable;
    // For AVP_* settings, the environment overrides the file or Secret. For SDK settings, the file or Secret wins.
    if (name.startsWith('AVP_') && fromEnvironment.state !== 'absent') return fromEnvironment;
    const stored = this.stored();
    if (stored.state !== 'present') return UNKNOWN_LOOKUP;
    const entry = stored.value.get(name);
    return entry ? present(entry) : fromEnvironment;
  }

  private variable(name: string): Lookup<Entry> {
    const { scope, run, command } = this.call;
    const fromManifests = run.container.env.get(name);
    if (scope.opaque) return UNKNOWN_LOOKUP;
    if (!scope.binds(name) && fromManifests.state !== 'absent') return fromManifests;
    const text = scope.binds(name) ? scope.get(name) : run.container.image.env?.get(name);
    return text === undefined ? ABSENT : present({ text, secret: false, ref: command.ref });
  }

  private stored(): Lookup<Stored> {
    return (this.storedSettings ??= this.readStored());
  }

  private readStored(): Lookup<Stored> {
    const file = this.configFile;
    if (file) {
      const content = file.state === 'present' ? file.file.content : undefined;
      if (content) this.call.run.container.pod.budget.spend('parsedEntry', content.text.length);
      // With both -s and -c, the file is parsed as YAML whatever its extension (v1.18.1, pkg/config/config.go).
      return content ? fileSettings(this.secretName ? '.yaml' : file.path, content) : UNKNOWN_LOOKUP;
    }
    // An unknown argument may be -s or -c.
    if (this.line.uncertain && (this.line.operands.some(({ text }) => !isKnown(text)) || !this.secretName))
      return UNKNOWN_LOOKUP;
    const secret = valueOf(this.secret);
    return this.secretName ? (secret ? present(secretSettings(secret)) : UNKNOWN_LOOKUP) : NONE;
  }
}

export const vaultUses = fact((plugin: Plugin): VaultUse[] =>
  plugin.renderCalls
    .filter(({ name }) => name === AVP)
    .flatMap((call) => {
      const line = generateLineOf(call);
      return line ? [new VaultUse(call, line)] : [];
    }),
);
