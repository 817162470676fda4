// usage: waits.js FIFO MILLISECONDS
//
// Waits that long in each way. The line that waits ends in the name of its function.
const {execSync, spawn} = require('child_process');
const fs = require('fs');

const [fifo, milliseconds] = process.argv.slice(2);
const cell = new Int32Array(new SharedArrayBuffer(4));

function readFifo() {
  return fs.readFileSync(fifo).length; // readFifo
}

function runChild() {
  return execSync(`sleep ${milliseconds / 1000}`).length; // runChild
}

function waitForCell(time) {
  return Atomics.wait(cell, 0, time ? 0 : 1, time).length; // waitForCell
}

function drive() {
  spawn('sh', ['-c', `exec >"$0"; sleep ${milliseconds / 1000}`, fifo], {stdio: 'ignore'});
  readFifo();
  runChild();
  for (let i = 0; i <= 20000; i++)
    waitForCell(Math.floor(i / 20000) * milliseconds);
}

drive();
setTimeout(() => {}, milliseconds);
