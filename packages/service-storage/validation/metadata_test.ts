import { testCases } from "../testdata/run_cases.ts";
import { metadataCases } from "./testdata/metadata_cases.ts";

testCases("metadata", metadataCases);
