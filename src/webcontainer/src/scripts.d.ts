// build.js generates this module: the programs in inside/ and their imports, as CommonJS text by file name.
export declare const guardScripts: Readonly<Record<string, string>>;
export declare const relayScripts: Readonly<Record<string, string>>;
