// GitHub's workflows cannot run here, so they are linted, and the release's own scripts are run without GitHub.
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { findBinaries } from '../../hack/control-plane/binaries.ts';
import { ROOT } from '../../hack/install.ts';
import { findTool } from '../../hack/tools.ts';
import { useScratch } from '../support/scratch.ts';

describe('the workflows', function () {
  this.timeout(600_000); // The first run may install the programs.
  const scratch = useScratch();

  it('pass actionlint', async () => {
    await scratch.run('"$LINT" .github/workflows/*.yaml', ROOT, { LINT: await findTool('actionlint') });
  });

  it("release only the package's version, with an install file that names the image's digest", async () => {
    for (const path of ['package.json', 'CHANGELOG.md', 'config', 'hack/release.sh']) {
      cpSync(join(ROOT, path), join(scratch.dir, path), { recursive: true });
    }
    const read = (path: string) => readFileSync(join(scratch.dir, path), 'utf8');
    const { version } = JSON.parse(read('package.json'));
    scratch.write('bin/gh', '#!/bin/sh\necho "$@"\n', 0o755);
    symlinkSync((await findBinaries()).kubectl, join(scratch.dir, 'bin/kubectl'));
    scratch.write(`sample-source-${version}.tgz`, '');

    const { steps } = parse(readFileSync(join(ROOT, '.github/workflows/release.yaml'), 'utf8')).jobs.release;
    const scriptOf = (step: string) => steps.find(({ name }) => name === step).run;
    const script = `${scriptOf('Name the image')}\n. ./env\n${scriptOf('Publish the release')}`;
    const env = {
      PATH: [join(scratch.dir, 'bin'), scratch.env.PATH].join(delimiter),
      GITHUB_ENV: 'env',
      GITHUB_REPOSITORY: 'Team/Source',
      DIGEST: `sha256:${'ab'.repeat(32)}`,
    };
    const release = (tag: string) => scratch.attempt(script, scratch.dir, { ...env, GITHUB_REF_NAME: tag });

    expect((await release('v99.0.0')).ok).to.equal(false);
    expect((await release(`v${version}`)).output).to.include(`sample-source.yaml sample-source-${version}.tgz`);
    expect(read('sample-source.yaml')).to.include(`/team/source:${version}@${env.DIGEST}'`);
    expect(read('notes.md').trim()).to.equal(
      read('CHANGELOG.md')
        .split(/^## .*/m)[1]!
        .trim(),
    );
  });
});
