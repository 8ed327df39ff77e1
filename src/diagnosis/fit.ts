// Decides whether a finding is about the same thing as an error.

import { baseName, parentOf } from '../model/paths.ts';
import type { Failure } from './failure.ts';
import { plainText } from './pasted-text.ts';
import type { Sign } from './signs.ts';
import type { PluginTraits, Suspect } from './suspect.ts';

const NAME_CHARACTER = /[\w-]/;
const letters = (text: string): string => text.replace(/[^a-z\d]/gi, '');

function hasWord(text: string, word: string): boolean {
  if (!word) return false;
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
    const before = word.startsWith('/') ? '' : text.charAt(at - 1);
    if (!NAME_CHARACTER.test(before + text.charAt(at + word.length))) return true;
  }
  return false;
}

/** A program may be named by its path or without, and a directory stands for what is in it. */
function mentions(text: string, name: string): boolean {
  const parent = name.startsWith('/') ? parentOf(name) : '';
  const isParentNamed = parent.length > 1 && [' ', ',', '"', '. '].some((end) => text.includes(` ${parent}${end}`));
  return hasWord(text, name) || hasWord(text, baseName(name)) || isParentNamed;
}

/** Argo CD quotes and escapes the arguments of a command, so only letters and digits are compared. */
function hasCommand({ commands }: PluginTraits, command: string): boolean {
  return commands.some((each) => each !== '' && letters(plainText(each)) === letters(command));
}

function runsOther({ plugin, served }: Suspect, { command, program }: Failure): boolean {
  if (!plugin || (command && hasCommand(plugin, command))) return false;
  if (command && served.some((each) => hasCommand(each, command))) return true;
  return program !== undefined && !plugin.programs.includes(program) && !hasWord(plugin.commands.join(' '), program);
}

/** The error names another Application, plugin, command or container than the finding does. */
export function isElsewhere(suspect: Suspect, failure: Failure): boolean {
  const { application, plugin, container, served } = suspect;
  if (application && failure.application && application !== failure.application) return true;
  if (plugin && failure.plugin && plugin.name !== failure.plugin) return true;
  // A sidecar whose definition does not load is not the one of a plugin that does.
  const isLoaded = served.some(
    (each) => each.name === failure.plugin || (failure.command !== undefined && hasCommand(each, failure.command)),
  );
  if (!plugin && container?.role === 'sidecar' && isLoaded) return true;
  // What an init container leaves behind may fail in any container after it.
  if (container && failure.container && container.name !== failure.container && container.role !== 'init') return true;
  return runsOther(suspect, failure);
}

export function bearsOut(suspect: Suspect, sign: Sign, failure: Failure): boolean {
  if (isElsewhere(suspect, failure)) return false;
  const { diagnostic, written, container, plugin } = suspect;
  const { message } = diagnostic;
  if (sign.name !== undefined) return mentions(message, sign.name);
  if (sign.written !== undefined) return mentions(`${message} ${written}`, sign.written);
  if (sign.strength !== 'quoted' && sign.strength !== 'vague') return true;
  const { names, command } = failure;
  if (sign.strength === 'quoted')
    return names.length === 0 || names.some((name) => mentions(`${message} ${written}`, name));
  if (names.length > 0) return names.some((name) => mentions(message, name));
  // Words such as "exit status 1" fit any fault, so they need the very command or container, and no other explanation.
  const isSilent = command === undefined || failure.message === '';
  const isNamed =
    command === undefined
      ? container !== undefined && container.name === failure.container
      : plugin !== undefined && hasCommand(plugin, command);
  return isNamed && isSilent && diagnostic.severity !== 'info';
}
