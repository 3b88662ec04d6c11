// The page of commands, from the definitions that also give --help.
import { createProgram } from '../../lib/cli/program.js';
import { anchorOf, code, fenced, paragraphs, prose, table } from './markdown.mjs';

const INTRODUCTION = `
This page lists every command with its arguments and flags. \`paddock COMMAND --help\` prints the same in a terminal.

Other pages have the [exit codes](exit-codes.md), the [output of \`--format json\`](json.md), and the
[environment variables](environment.md) that the commands read.`;

/** A description ends like this where the default is no fixed value. */
const DEFAULT_IN_WORDS = / \(default: (.*)\)$/;

const leavesOf = (command) => (command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command]);

const nameOf = (command) => (command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name());

const withFlagsAsCode = (text) => prose(text.replace(/(?<=^| )--[-a-z]*/g, code));

function sentenceOf({ description }) {
  const text = description.replace(DEFAULT_IN_WORDS, '');
  return withFlagsAsCode(`${text[0].toUpperCase()}${text.slice(1)}.`);
}

function defaultOf({ description, defaultValue }, isRequired) {
  if (isRequired) return 'required';
  if (defaultValue !== undefined) return code(defaultValue);
  return withFlagsAsCode(DEFAULT_IN_WORDS.exec(description)?.[1] ?? 'none');
}

function argumentRow(argument) {
  return [code(argument.name()), defaultOf(argument, argument.required), sentenceOf(argument)];
}

function optionRow(option) {
  const choices = option.argChoices ? ` One of ${option.argChoices.map(code).join(', ')}.` : '';
  const fallback = option.required || option.optional ? defaultOf(option, option.mandatory) : 'off';
  return [code(option.flags), fallback, sentenceOf(option) + choices];
}

/** Commander hands out the text after the help only by printing it. */
function examplesOf(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const [, examples] = help.split(/\nExamples?:\n/);
  if (!examples) throw new Error(`${nameOf(command)} has no example; add one with addHelpText`);
  return examples.replace(/^ {2}/gm, '');
}

function sectionOf(command) {
  return paragraphs(
    `## ${nameOf(command)}`,
    prose(command.description()),
    fenced('shell', examplesOf(command)),
    `Usage: ${code(`${nameOf(command)} ${command.usage()}`)}`,
    table(['Argument', 'Default', 'Meaning'], command.registeredArguments.map(argumentRow)),
    table(['Flag', 'Default', 'Meaning'], command.options.map(optionRow)),
  );
}

export async function commandsPage() {
  const commands = leavesOf(await createProgram(() => true));
  const rows = commands.map((command) => [
    `[${code(nameOf(command))}](#${anchorOf(nameOf(command))})`,
    prose(command.description().replace(/\. .*/, '.')),
  ]);
  return paragraphs('# Commands', INTRODUCTION, table(['Command', 'What it does'], rows), commands.map(sectionOf));
}
