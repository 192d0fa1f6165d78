import { session } from "./api.js";
import { isReturning } from "./company.js";
import { showShell } from "./shell.js";
import { linkCode, showSignIn } from "./signin.js";

// A sign-in link may be pasted into a tab that is already here.
addEventListener("hashchange", () => linkCode() && location.reload());

if (session && !linkCode() && !isReturning()) showShell();
else showSignIn();
