import { session } from "./api.js";
import { showShell } from "./shell.js";
import { linkCode, showSignIn } from "./signin.js";

// A sign-in link may be pasted into a tab that is already here.
addEventListener("hashchange", () => linkCode() && location.reload());

if (session && !linkCode()) showShell();
else showSignIn();
