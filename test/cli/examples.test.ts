import { readdirSync } from 'node:fs';
import { expect } from 'chai';
import { cli, events, ROOT } from './program.ts';

const CHECKS = {
  'heartbeat.yaml': ([first]) => expect(first.data).to.eql({ sequence: 0, heartbeat: '10s' }),
  'greeting.yaml': ([first, second]) =>
    expect([first.data, second.data]).to.eql(['Hello, WORLD!', 'Hello again, WORLD!']),
  'hello.yaml': ([first, second]) => {
    expect(second.data).to.equal('Hello World, this is event 1');
    expect(Date.parse(second.time) - Date.parse(first.time)).to.equal(2000);
  },
  'orders.yaml': ([first, second]) => {
    expect(first).to.include({ type: 'com.example.order.created', subject: 'orders/0' });
    expect(first.data.orderId)
      .to.match(/^[\da-f-]{36}$/)
      .and.not.equal(second.data.orderId);
    expect(first.data.customer).to.match(/\S \S/);
    expect(first.data.product).to.be.oneOf(['keyboard', 'monitor', 'webcam']);
    expect(first.data.quantity).to.be.within(1, 5);
  },
};

describe('examples', () => {
  for (const file of readdirSync(`${ROOT}examples`)) {
    it(`${file} makes the events that it describes`, async () => {
      CHECKS[file](events((await cli(['render', '-f', `examples/${file}`, '-o', 'json'])).stdout));
    });
  }

  it('are valid together', async () => {
    const stdout = `${Object.keys(CHECKS).length} SampleSources are valid\n`;
    expect(await cli(['validate', '-f', 'examples'])).to.eql({ code: 0, stdout, stderr: '' });
  });
});
