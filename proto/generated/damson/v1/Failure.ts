// Original file: error.proto


export interface Failure {
  'code'?: (string);
  'message'?: (string);
  'detail'?: (string);
  'hint'?: (string);
  'position'?: (number);
  'internalPosition'?: (number);
  'internalQuery'?: (string);
  'context'?: (string);
  'schema'?: (string);
  'table'?: (string);
  'column'?: (string);
  'dataType'?: (string);
  'constraint'?: (string);
  '_detail'?: "detail";
  '_hint'?: "hint";
  '_position'?: "position";
  '_internalPosition'?: "internalPosition";
  '_internalQuery'?: "internalQuery";
  '_context'?: "context";
  '_schema'?: "schema";
  '_table'?: "table";
  '_column'?: "column";
  '_dataType'?: "dataType";
  '_constraint'?: "constraint";
}

export interface Failure__Output {
  'code': (string);
  'message': (string);
  'detail'?: (string);
  'hint'?: (string);
  'position'?: (number);
  'internalPosition'?: (number);
  'internalQuery'?: (string);
  'context'?: (string);
  'schema'?: (string);
  'table'?: (string);
  'column'?: (string);
  'dataType'?: (string);
  'constraint'?: (string);
}
