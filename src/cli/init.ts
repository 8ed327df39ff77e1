import { createInterface } from 'node:readline/promises';
import { type Answers, openQuestions, recipeText } from '../edit/recipe-text.ts';
import { type Recipe, RECIPES } from '../edit/recipes.ts';
import { USUAL_NAMESPACE } from '../model/argocd/stock.ts';
import { listed, quote } from '../text/quote.ts';
import { didYouMean } from '../text/suggest.ts';
import { note } from './publish.ts';

export interface InitFlags {
  namespace?: string;
  values?: boolean;
  set?: string[];
}

/** No message repeats a value, as it may be a credential in the wrong place. */
function answersIn(settings: readonly string[], { questions }: Recipe): Map<string, string> {
  const keys = questions.map(({ key }) => key);
  return new Map(
    settings.map((setting) => {
      const [, key, value = ''] = /^([^=]*)=(.*)$/s.exec(setting) ?? [];
      const question = questions.find((each) => each.key === key);
      if (!question)
        throw new Error(
          keys.length > 0
            ? `--set takes KEY=VALUE, where KEY is ${listed(keys, 'or')}.`
            : 'this plugin has nothing to set.',
        );
      if (!question.pattern.test(value.trim())) throw new Error(`${question.key} must be ${question.about}.`);
      return [question.key, value.trim()];
    }),
  );
}

async function ask(recipe: Recipe, given: Answers): Promise<Answers> {
  const answers = new Map(given);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const lines = terminal[Symbol.asyncIterator]();
  for (const { key, about, pattern } of openQuestions(recipe, given)) {
    let answer: string;
    do {
      process.stderr.write(`Give ${about}. Enter skips it.\n`);
      terminal.prompt();
      const line = await lines.next();
      answer = line.done ? '' : line.value.trim();
    } while (answer && !pattern.test(answer));
    if (answer) answers.set(key, answer);
  }
  terminal.close();
  return answers;
}

export async function init(name: string | undefined, flags: InitFlags): Promise<void> {
  const names = Object.keys(RECIPES);
  if (name === undefined) {
    for (const [each, { summary }] of Object.entries(RECIPES)) process.stdout.write(`${each.padEnd(21)}${summary}\n`);
    return;
  }
  const recipe = names.includes(name) ? RECIPES[name] : undefined;
  if (!recipe)
    throw new Error(`there is no plugin ${quote(name)}.${didYouMean(name, names)} Choose ${listed(names, 'or')}.`);
  const given = answersIn(flags.set ?? [], recipe);
  const answers = process.stdin.isTTY && process.stderr.isTTY ? await ask(recipe, given) : given;
  const form = { namespace: flags.namespace ?? USUAL_NAMESPACE, asValues: flags.values === true };
  process.stdout.write(recipeText(name, recipe, answers, form));
  const open = openQuestions(recipe, answers).map(({ key }) => `<${key}>`);
  if (open.length > 0) note(`fill in ${listed(open)} before you apply it, or give each with --set KEY=VALUE.`);
}
