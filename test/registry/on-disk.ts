import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { ImageContents } from '../../src/images/contents.ts';

export const IS_ROOT = process.getuid?.() === 0;

/** One line for each path but the root. Only root can unpack with the right owners. */
export type Lines = Record<string, string>;

function line(type: string, mode: number, owner: number, group: number, detail = ''): string {
  return `${type} ${mode.toString(8)} ${IS_ROOT ? `${owner}:${group}` : ''} ${detail}`;
}

/** The text of a file counts if it is a script for /bin/sh, so that one version of a file is told from another. */
export function linesOnDisk(root: string, folder = '', lines: Lines = {}): Lines {
  for (const name of readdirSync(root + folder)) {
    const path = `${folder}/${name}`;
    const facts = lstatSync(root + path);
    const describe = (type: string, detail?: string) => line(type, facts.mode & 0o7777, facts.uid, facts.gid, detail);
    if (facts.isDirectory()) {
      lines[path] = describe('directory');
      linesOnDisk(root, path, lines);
    } else if (facts.isSymbolicLink()) lines[path] = describe('symlink', readlinkSync(root + path));
    else if (facts.isFile()) lines[path] = describe('file', scriptIn(readFileSync(root + path, 'utf8')));
    else lines[path] = describe('special');
  }
  return lines;
}

export function linesOf({ entries }: ImageContents): Lines {
  return Object.fromEntries(
    [...entries]
      .filter(([path]) => path !== '/')
      .map(([path, { type, mode, owner, group, linksTo, text }]) => [
        path,
        line(type, mode, owner, group, linksTo ?? scriptIn(text)),
      ]),
  );
}

const scriptIn = (text = ''): string => (text.startsWith('#!/bin/sh\n') ? text : '');
