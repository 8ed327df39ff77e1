import { joinPaths } from '../text/path.ts';
import { UNKNOWN } from '../text/unknown.ts';

export interface Binding {
  /** Undefined after `unset`. */
  readonly text: string | undefined;
  /** Undefined when it is unknown whether the variable is exported. */
  readonly exported: boolean | undefined;
  /** The name of the inherited variable that this value was copied from. */
  readonly origin?: string | undefined;
  /** It is read-only or has an attribute such as `declare -i`, so its value after an assignment is unknown. */
  readonly special?: boolean | undefined;
}

export const UNKNOWN_BINDING: Binding = { text: UNKNOWN, exported: undefined };

/** The default umask of a container (runc v1.3.0, libcontainer/rootfs_linux.go). */
const DEFAULT_UMASK = 0o022;

interface Parts {
  /** Looks up a variable in the process's environment. Undefined when no known input sets it. */
  inherited: (name: string) => string | undefined;
  bindings: ReadonlyMap<string, Binding>;
  directory: string;
  umask: number | undefined;
  opaque: boolean;
}

/** The variables, directory and umask at one point of a run. It is immutable, so a command can keep a reference. */
export class Scope {
  private forChildren: Scope | undefined;

  private constructor(private readonly parts: Parts) {}

  static of(inherited: Parts['inherited'], directory: string): Scope {
    return new Scope({ inherited, bindings: new Map(), directory, umask: DEFAULT_UMASK, opaque: false });
  }

  get directory(): string {
    return this.parts.directory;
  }

  get umask(): number | undefined {
    return this.parts.umask;
  }

  /** Unknown code has run, so any variable may have any value. */
  get opaque(): boolean {
    return this.parts.opaque;
  }

  get size(): number {
    return this.parts.bindings.size;
  }

  /** The variables that a script of this run has set or unset. */
  get boundNames(): string[] {
    return [...this.parts.bindings.keys()];
  }

  get(name: string): string | undefined {
    const binding = this.binding(name);
    if (binding) return binding.text;
    return this.opaque ? UNKNOWN : this.parts.inherited(name);
  }

  /** The value that a script of this run gave to a variable. Undefined for one that is only inherited. */
  binding(name: string): Binding | undefined {
    return this.parts.bindings.get(name);
  }

  /** Whether a script of this run may have set or unset the variable. */
  binds(name: string): boolean {
    return this.opaque || this.parts.bindings.has(name);
  }

  /** The inherited variable that the value comes from: `name` itself, or the variable that it was copied from. */
  originOf(name: string): string | undefined {
    return this.binds(name) ? this.binding(name)?.origin : name;
  }

  /** `exporting` is undefined when the assignment may export it. */
  set(name: string, text: string | undefined, exporting: boolean | undefined, origin?: string): Scope {
    const { exported: before, special } = this.effective(name);
    const exported = exporting === true || before === true || (exporting === false ? before : undefined);
    return this.bind(name, { text: special ? UNKNOWN : text, exported, origin, special });
  }

  unset(name: string): Scope {
    return this.binding(name)?.special ? this : this.bind(name, { text: undefined, exported: false });
  }

  /** An undefined binding restores the inherited value. */
  bind(name: string, binding: Binding | undefined): Scope {
    const bindings = new Map(this.parts.bindings);
    if (binding) bindings.set(name, binding);
    else bindings.delete(name);
    return this.with({ bindings });
  }

  in(directory: string): Scope {
    return this.with({ directory });
  }

  withUmask(umask: number | undefined): Scope {
    return this.with({ umask });
  }

  /** A copy in another directory, in which the `added` variables override the inherited ones. */
  beneath(added: Parts['inherited'], directory: string): Scope {
    return this.with({ inherited: (name) => added(name) ?? this.parts.inherited(name), directory });
  }

  invalidated(): Scope {
    return this.with({ bindings: new Map(), directory: UNKNOWN, umask: undefined, opaque: true });
  }

  /** What a child process inherits. */
  exported(): Scope {
    if (this.forChildren) return this.forChildren;
    const bindings = new Map<string, Binding>();
    for (const [name, { text, exported, origin }] of this.parts.bindings) {
      if (exported !== false) bindings.set(name, { text: exported ? text : UNKNOWN, exported, origin });
      else if (this.parts.inherited(name) !== undefined) bindings.set(name, { text: undefined, exported });
    }
    return (this.forChildren = this.with({ bindings }));
  }

  /** Returns this scope itself when the other adds nothing to it. */
  join(other: Scope): Scope {
    if (other === this) return this;
    const joined = {
      bindings: this.joinBindings(other),
      directory: joinPaths(this.directory, other.directory),
      umask: this.umask === other.umask ? this.umask : undefined,
      opaque: this.opaque || other.opaque,
    };
    const same = Object.entries(joined).every(([part, value]) => this.parts[part as keyof Parts] === value);
    return same ? this : this.with(joined);
  }

  private joinBindings(other: Scope): Parts['bindings'] {
    const own = this.parts.bindings;
    if (own === other.parts.bindings && this.opaque === other.opaque) return own;
    let joined: Map<string, Binding> | undefined;
    for (const name of [...own.keys(), ...other.parts.bindings.keys()]) {
      if (own.get(name) === other.binding(name)) continue;
      const [a, b] = [this.effective(name), other.effective(name)];
      const text = a.text === b.text ? a.text : UNKNOWN;
      const exported = a.exported === b.exported ? a.exported : undefined;
      const special = a.special ?? b.special;
      if (own.has(name) && text === a.text && exported === a.exported && special === a.special) continue;
      (joined ??= new Map(own)).set(name, { text, exported, special, origin: a.origin ?? b.origin });
    }
    return joined ?? own;
  }

  /** The binding of a variable. For an inherited variable, a binding that is built from its value. */
  private effective(name: string): Binding {
    const binding = this.binding(name);
    if (binding) return binding;
    const text = this.get(name);
    const exported = name === 'PATH' || (text === UNKNOWN ? undefined : text !== undefined);
    return { text: text ?? UNKNOWN, exported };
  }

  private with(changes: Partial<Parts>): Scope {
    return new Scope({ ...this.parts, ...changes });
  }
}
