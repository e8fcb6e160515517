// Registers or logs in at a Velu server with @serenity-kit/opaque. The password is on stdin.
//
//     node login.js register|login HOST PORT NAME [OPTIONS]
//
// OPTIONS is JSON with that package's `identifiers` and `keyStretching`. Without any, the server
// needs `--client-identity public-key`, and `velu` opens the account with `--argon2 strong`.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import * as opaque from "@serenity-kit/opaque";
import { Link, u16 } from "./link.js";

const SUITE = 3;
const KIND = { refusal: 1, register: 2, serverKey: 3, upload: 4, registered: 5, login: 6, response: 7, clientProof: 8, serverProof: 9 };

const [action, host, port, typedName, json = "{}"] = process.argv.slice(2);
if (!typedName || !["register", "login"].includes(action)) {
  console.error("usage: node login.js register|login HOST PORT NAME [OPTIONS]");
  process.exit(2);
}
// Velu's own clients bring both to Unicode's normal form C.
const name = Buffer.from(typedName.normalize());
const password = readFileSync(0, "utf8").split(/\r?\n/)[0].normalize();

const link = new Link(host, Number(port));
const account = Buffer.concat([Buffer.of(SUITE, name.length), name]);
const transcript = createHash("sha3-256");

/** The package's messages are in base64url. @type {(text: string) => Buffer} */
const bytes = (text) => Buffer.from(text, "base64url");

/** @type {(kind: number, fields: Buffer[], answerKind: number) => Promise<string>} */
async function ask(kind, fields, answerKind) {
  const message = Buffer.concat([Buffer.of(kind), ...fields]);
  const answer = await link.ask(message);
  if (answer[0] === KIND.refusal) throw new Error(`the server refused, with code ${answer[1]}`);
  if (answer[0] !== answerKind) throw new Error("the server sent a message that was not due");
  for (const each of [message, answer]) transcript.update(u16(each.length)).update(each);
  return answer.subarray(1).toString("base64url");
}

/** @param {object} options */
async function register(options) {
  const { clientRegistrationState, registrationRequest } = opaque.client.startRegistration({ password });
  const invitation = Buffer.alloc(16, process.env.VELU_INVITATION || "00", "hex");
  const registrationResponse = await ask(KIND.register, [account, invitation, bytes(registrationRequest)], KIND.serverKey);
  const { registrationRecord } = opaque.client.finishRegistration({ ...options, clientRegistrationState, registrationResponse, password });
  await ask(KIND.upload, [bytes(registrationRecord), transcript.copy().digest()], KIND.registered);
  console.log("registered");
}

/** @param {object} options */
async function login(options) {
  const { clientLoginState, startLoginRequest } = opaque.client.startLogin({ password });
  const loginResponse = await ask(KIND.login, [account, bytes(startLoginRequest)], KIND.response);
  const finished = opaque.client.finishLogin({ ...options, clientLoginState, loginResponse, password });
  if (!finished) {
    console.error("error: wrong user name or password");
    process.exit(1);
  }
  await ask(KIND.clientProof, [bytes(finished.finishLoginRequest)], KIND.serverProof);
  console.log("logged in");
}

try {
  await opaque.ready;
  await (action === "register" ? register : login)(JSON.parse(json));
  link.socket.end();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(2);
}
