import { UNKNOWN } from '../text/unknown.ts';

interface Binding {
  /** Undefined after `unset`. */
  text: string | undefined;
  exported: boolean;
  /** The inherited variable that it is a copy of. */
  origin?: string | undefined;
}

/** The variables and the directory at one point of a run. Immutable, so every command keeps the ones that it saw. */
export class Scope {
  private constructor(
    private readonly inherited: (name: string) => string | undefined,
    private readonly bindings: ReadonlyMap<string, Binding>,
    readonly directory: string,
    /** Unseen code has run, so any variable may hold anything. */
    readonly opaque: boolean,
  ) {}

  /** `inherited` gives a variable of the process, or undefined when nothing is known to set it. */
  static of(inherited: (name: string) => string | undefined, directory: string): Scope {
    return new Scope(inherited, new Map(), directory, false);
  }

  get size(): number {
    return this.bindings.size;
  }

  get(name: string): string | undefined {
    const binding = this.bindings.get(name);
    if (binding) return binding.text;
    return this.opaque ? UNKNOWN : this.inherited(name);
  }

  /** Whether some script of this run has set or unset it. */
  binds(name: string): boolean {
    return this.opaque || this.bindings.has(name);
  }

  /** The inherited variable whose value this one has: itself, or the one that it was copied from. */
  originOf(name: string): string | undefined {
    return this.binds(name) ? this.bindings.get(name)?.origin : name;
  }

  set(name: string, text: string | undefined, exporting: boolean, origin?: string): Scope {
    const exported =
      exporting || name === 'PATH' || (this.bindings.get(name)?.exported ?? this.inherited(name) !== undefined);
    const bindings = new Map(this.bindings).set(name, { text, exported, origin });
    return new Scope(this.inherited, bindings, this.directory, this.opaque);
  }

  in(directory: string): Scope {
    return new Scope(this.inherited, this.bindings, directory, this.opaque);
  }

  /** The same variables in another directory, under those that a parent process adds. */
  beneath(added: (name: string) => string | undefined, directory: string): Scope {
    return new Scope((name) => added(name) ?? this.inherited(name), this.bindings, directory, this.opaque);
  }

  obscured(): Scope {
    return new Scope(this.inherited, new Map(), UNKNOWN, true);
  }

  /** What a child process inherits. */
  exported(): Scope {
    if (this.bindings.size === 0) return this;
    const bindings = new Map([...this.bindings].filter(([, binding]) => binding.exported));
    return new Scope(this.inherited, bindings, this.directory, this.opaque);
  }

  /** This scope after a branch that may or may not have run and ended as `branch`. */
  maybe(branch: Scope): Scope {
    if (branch === this) return this;
    const bindings = new Map<string, Binding>();
    for (const [name, binding] of branch.bindings) {
      bindings.set(name, this.bindings.get(name) === binding ? binding : { ...binding, text: UNKNOWN });
    }
    const directory = branch.directory === this.directory ? this.directory : UNKNOWN;
    return new Scope(this.inherited, bindings, directory, branch.opaque);
  }
}
